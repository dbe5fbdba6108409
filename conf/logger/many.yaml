defaults:
  - wandb@wandb
  - tensorboard@tensorboard
