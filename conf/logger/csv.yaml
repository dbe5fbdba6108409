_target_: lightning.pytorch.loggers.CSVLogger
save_dir: null
name: csv
