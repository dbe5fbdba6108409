defaults:
  - override /data@_global_.data: sice

_target_: lle_lightning.modules.ZeroReferenceModule
name: zero_dce
training: zero_reference
test_on: { sice: lolv1 }
width: ${.recipes.${budget.name}.width}
k: 8
darken_stops: 0
exposure_target: 0.6
spatial_weight: 1
exposure_weight: 10
colour_weight: 5
smoothness_weight: 200
init_std: 0.02

recipes:
  paper:
    width: 32
    epochs: 100
    batch_size: 8
    resize: [512, 512]
    optimizer: adam
    lr: 1e-4
    schedule: constant
    clip_norm: 0.1
    rounds: 100
    validate_every: 5
  cpu:
    width: 16
    steps: 1500
    batch_size: 8
    view: [64, 64]
    optimizer: adam
    clip_norm: 0.1
    rounds: 10
    validate_every: 10
  smoke:
    width: 4
    steps: 4
    batch_size: 2
    view: [32, 32]
    optimizer: adam
    clip_norm: 0.1
    rounds: 2
    validate_every: 2
