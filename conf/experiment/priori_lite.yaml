# @package _global_
# Retrains the shipped priori_lite.safetensors.
defaults:
  - override /model: priori_lite

extra_data: sice
trainer: { compile: true }
