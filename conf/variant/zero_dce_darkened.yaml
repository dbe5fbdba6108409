# @package _global_
# Zero-DCE with the exposure target and the darkened images that our ZLEN trains with.
defaults:
  - override /model: zero_dce

model: { darken_stops: 3, exposure_target: 0.5 }
