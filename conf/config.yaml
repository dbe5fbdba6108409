defaults:
  - _self_
  - data: lolv1
  - model: priori
  - budget: paper
  - trainer: default
  - logger: wandb
  - loss: model
  - callbacks: null
  - optimizer: null
  - scheduler: null
  - variant: null
  - experiment: null
  - search: null

seed: 0
train: true
weights: null # A name or a file: scored with train=false, else fine-tuned.
extra_data: null # A further set or a list of them, for the models that have a mix.
test_data: null # A set or a list of them. By default the training set's own test split.
test_root: null # The folder of test_data, when that is one set.
test_split: test # `val` scores the validation cut instead, for making design choices.
metrics: [psnr, ssim, niqe, lpips, niqe_matlab, pi]
analysis: null # A measurement that trains nothing; see conf/experiment.

# Each model's file has a recipe for each budget; this is the one in use, over these defaults.
budget:
  steps: ${oc.select:model.recipes.${.name}.steps,null}
  epochs: ${oc.select:model.recipes.${.name}.epochs,null}
  batch_size: ${oc.select:model.recipes.${.name}.batch_size,1}
  resize: ${oc.select:model.recipes.${.name}.resize,null}
  view: ${oc.select:model.recipes.${.name}.view,null}
  patch: ${oc.select:model.recipes.${.name}.patch,1}
  lr: ${oc.select:model.recipes.${.name}.lr,1e-3}
  schedule: ${oc.select:model.recipes.${.name}.schedule,cosine}
  optimizer: ${oc.select:model.recipes.${.name}.optimizer,adamw}
  beta2: ${oc.select:model.recipes.${.name}.beta2,0.999}
  weight_decay: ${oc.select:model.recipes.${.name}.weight_decay,0}
  clip_norm: ${oc.select:model.recipes.${.name}.clip_norm,null}
  rounds: ${oc.select:model.recipes.${.name}.rounds,1}
  validate_every: ${oc.select:model.recipes.${.name}.validate_every,1}

hydra:
  run:
    dir: outputs/runs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/sweeps/${now:%Y-%m-%d_%H-%M-%S_%f}
  output_subdir: null # results.json holds the resolved config.
  job_logging:
    handlers:
      file:
        delay: true
  callbacks:
    status:
      _target_: lle_lightning.cli.run.SweepStatus
