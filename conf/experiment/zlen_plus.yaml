# @package _global_
# Retrains the shipped zlen_plus.safetensors.
defaults:
  - override /model: zlen_plus

extra_data: sice
trainer: { compile: true }
