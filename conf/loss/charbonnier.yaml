charbonnier:
  _target_: lle_lightning.losses.CharbonnierLoss
  weight: 1
