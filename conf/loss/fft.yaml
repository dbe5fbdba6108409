fft:
  _target_: lle_lightning.losses.FFTLoss
  weight: 0.1
