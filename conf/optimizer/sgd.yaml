_target_: torch.optim.SGD
lr: ${budget.lr}
momentum: 0.9
weight_decay: ${budget.weight_decay}
