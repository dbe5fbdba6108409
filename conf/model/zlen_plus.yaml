_target_: lle_lightning.modules.GuidedModule
name: zlen_plus
training: zero_reference
width: ${.recipes.${budget.name}.width}
noise_hint: false # ZLEN's noise map as a further input. It does not help.
adaptive: true
residual: true # Without it only the curves act, and they cannot remove noise or lift a zero.
mix: { untouched: 0.1, darkened: 0.45, neighbours: 0.45 }
retone: 0.2
l1_weight: 1
ssim_weight: 1
gamma: null # The prior is the image's means times this; by default the network chooses it.
brightness: null # Or the mean to aim at.

recipes:
  paper: &full # The shipped weights' recipe.
    width: 16
    steps: 20000
    batch_size: 8
    view: [112, 112]
    lr: 8e-4
    beta2: 0.99
    weight_decay: 0.02
    clip_norm: 1
    rounds: 20
    validate_every: 10
  cpu:
    <<: *full
    steps: 3000
    batch_size: 6
    rounds: 3
    validate_every: 3
  smoke:
    width: 2
    steps: 4
    batch_size: 2
    view: [32, 32]
    rounds: 2
    validate_every: 2
