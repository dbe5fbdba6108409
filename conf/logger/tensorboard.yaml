_target_: lightning.pytorch.loggers.TensorBoardLogger
save_dir: null
name: tensorboard
default_hp_metric: false
