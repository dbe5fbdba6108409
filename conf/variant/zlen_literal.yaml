# @package _global_
# ZLEN with the noise map as Eq. 3 gives it, and Zero-DCE's exposure target and data.
defaults:
  - override /model: zlen

model: { noise_scale: 1.0, noise_blur: 1, darken_stops: 0, exposure_target: 0.6 }
