# Any nn.Module that maps B×3×H×W to the same:
# model=custom model.network._target_=my_package.MyNet +model.network.width=16
_target_: null # The LightningModule; by default the papers' for this kind of training.
name: custom
training: supervised # Or zero_reference.
network:
  _target_: ???

recipes:
  paper: { epochs: 120, lr: 2e-4, weight_decay: 1e-4, rounds: 120, validate_every: 2 }
  cpu: { steps: 4000, view: [96, 144], patch: 24, clip_norm: 1, rounds: 20, validate_every: 10 }
  smoke: { steps: 4, view: [32, 32], patch: 8, rounds: 2, validate_every: 2 }
