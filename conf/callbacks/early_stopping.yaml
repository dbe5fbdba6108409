early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: val/score
  mode: max
  patience: 5 # Validations.
