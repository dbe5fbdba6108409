# @package _global_
# Zero-DCE with the exposure target and darkened images that our ZLEN trains with.
model: { darken_stops: 3, exposure_target: 0.5 }
