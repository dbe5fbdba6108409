_target_: torch.optim.lr_scheduler.OneCycleLR
max_lr: ${budget.lr}
steps_per_epoch: null # total_steps is filled in.
