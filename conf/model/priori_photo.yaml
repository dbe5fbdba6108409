_target_: lle_lightning.modules.PhotoModule
name: priori_photo
training: supervised
width: ${.recipes.${budget.name}.width}
local: true # Else one curve serves the whole photo.
denoise: true
ceiling: 40.0 # The largest gain that it chooses by itself.
texture: 0.15 # Smaller steps in brightness share one gain, so that they are not flattened.
mix: # Kinds with no photos are left out; extra_data supplies brackets, nights and real noise.
  pairs: 0.18
  brackets: 0.35
  night: 0.09
  untouched: 0.11
  darkened: 0.08
  backlit: 0.11
  lamplit: 0.06
  empty: 0.02
  pair_crops: 0.45
  darkened_crops: 0.43
  night_crops: 0.08
  noisy_crops: 0.04
  surrounded: 0.12
  coloured: 0.06
  photos: 3
retone: 0.25
l1_weight: 1
ssim_weight: 1
colour_weight: 1
exposure_weight: 1
contrast_weight: 0.7
smoothness_weight: 0.06
gamma: null # A factor on the image's mean; by default the network chooses the exposure.
brightness: null # Or the mean to aim at.

recipes:
  paper: &full # docs/models.md says how the shipped weights were trained.
    width: 16
    steps: 33000
    batch_size: 16
    view: [96, 96]
    lr: 2.5e-3
    beta2: 0.99
    weight_decay: 0.02
    clip_norm: 1
    rounds: 33
    validate_every: 11
  cpu:
    <<: *full
    steps: 3000
    batch_size: 8
    lr: 1.5e-3
    rounds: 3
    validate_every: 3
  smoke:
    width: 2
    steps: 4
    batch_size: 2
    view: [32, 32]
    rounds: 2
    validate_every: 2
