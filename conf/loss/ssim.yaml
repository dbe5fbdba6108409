ssim:
  _target_: lle_lightning.losses.SSIMLoss
  weight: 1
