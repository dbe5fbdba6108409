ema:
  _target_: lightning.pytorch.callbacks.EMAWeightAveraging
  decay: 0.999
  update_every_n_steps: 1
