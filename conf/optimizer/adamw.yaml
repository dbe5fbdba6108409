_target_: torch.optim.AdamW
lr: ${budget.lr}
betas: [0.9, "${budget.beta2}"]
weight_decay: ${budget.weight_decay}
