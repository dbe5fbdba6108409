_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
mode: max # Of val/score.
factor: 0.5
patience: 2
