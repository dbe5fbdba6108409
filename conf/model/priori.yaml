_target_: lle_lightning.modules.SupervisedModule
name: priori
training: supervised
width: ${.recipes.${budget.name}.width}
k: 5
ga: true
prior_channels: true
curve: cubic # or quadratic
loss: mse_ssim # or mse
mse_weight: 20
ssim_weight: 5
gamma: null # The blind prior is the image's means times this; by default chosen per image.
brightness: null # Or the mean to aim at.

recipes:
  paper:
    width: 128
    epochs: 120
    lr: 2e-5
    schedule: step
    weight_decay: 1e-4
    rounds: 120
    validate_every: 2
  cpu:
    width: 16
    steps: 4000
    view: [96, 144]
    patch: 24
    lr: 8e-4
    beta2: 0.99
    weight_decay: 1e-4
    clip_norm: 1
    rounds: 20
    validate_every: 10
  smoke:
    width: 4
    steps: 4
    view: [32, 32]
    patch: 8
    rounds: 2
    validate_every: 2
