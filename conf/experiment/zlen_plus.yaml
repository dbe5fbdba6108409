# @package _global_
# With variant=noise_hint, retrains the shipped zlen_plus.safetensors.
defaults:
  - override /model: zlen_plus

extra_data: sice
trainer: { compile: true }
