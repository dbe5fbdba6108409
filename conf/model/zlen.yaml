defaults:
  - override /data@_global_.data: sice

_target_: lle_lightning.modules.ZeroReferenceModule
name: zlen
training: zero_reference
test_on: { sice: lolv1 }
width: ${.recipes.${budget.name}.width}
k: 8
fusion: true
noise_loss: true
dropout: [5, 7] # The layers that dropout follows.
init_std: 0.02

# The paper leaves these open; docs/methods.md gives the reasons.
dropout_rate: 0.1
channel_dropout: true
skips: false
beta: 1.0
noise_scale: 0.1
noise_blur: 15
darken_stops: 3
exposure_target: 0.5
snr_target: 1.0
spatial_weight: 1
exposure_weight: 10
colour_weight: 5
smoothness_weight: 200
noise_weight: 1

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
    width: 8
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
