vgg:
  _target_: lle_lightning.losses.VGGLoss
  weight: 0.1
