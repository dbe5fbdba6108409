# A rival; needs the `rivals` extra. `paper` is its authors' recipe for LOLv1.
defaults:
  - /scheduler/two_cycles@_global_.scheduler # In place of budget.schedule.
  - _self_

_target_: lle_lightning.modules.rivals.RetinexformerModule
name: retinexformer
training: supervised
width: ${.recipes.${budget.name}.width}
blocks: [1, 2, 2]
stages: 1
mixup: 1.2

recipes:
  paper:
    width: 40
    steps: 150000
    batch_size: 8
    view: [128, 128]
    patch: 128
    optimizer: adam
    lr: 2e-4
    clip_norm: 0.01
    rounds: 150
  cpu:
    width: 16
    steps: 2000
    batch_size: 4
    view: [64, 64]
    patch: 64
    optimizer: adam
    lr: 6e-4
    clip_norm: 0.01
    rounds: 10
    validate_every: 5
  smoke:
    width: 4
    steps: 4
    batch_size: 2
    view: [32, 32]
    patch: 32
    rounds: 2
    validate_every: 2
