# Beside the last and the best, which every run keeps.
model_checkpoint:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  dirpath: null
  monitor: val/score
  mode: max
  save_top_k: 3
