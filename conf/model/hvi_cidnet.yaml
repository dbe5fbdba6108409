# A rival; needs the `rivals` extra. `paper` is its authors' recipe without the perceptual term.
_target_: lle_lightning.modules.rivals.HVICIDNetModule
name: hvi_cidnet
training: supervised
widths: ${.recipes.${budget.name}.widths}
heads: [1, 2, 4, 8]
ssim_weight: 0.5
edge_weight: 50
hvi_weight: 1

recipes:
  paper:
    widths: [36, 36, 72, 144]
    epochs: 1000
    batch_size: 8
    view: [256, 256]
    patch: 256
    optimizer: adam
    lr: 1e-4
    rounds: 100
  cpu:
    widths: [16, 16, 32, 64]
    steps: 2000
    batch_size: 4
    view: [64, 64]
    patch: 64
    optimizer: adam
    lr: 6e-4
    clip_norm: 1
    rounds: 10
    validate_every: 5
  smoke:
    widths: [4, 4, 4, 8]
    steps: 4
    batch_size: 2
    view: [32, 32]
    patch: 32
    rounds: 2
    validate_every: 2
