# @package _global_
defaults:
  - override /data: demo
  - override /budget: cpu

model: { width: 8 }
budget: { steps: 600, view: [64, 96], patch: 16, lr: 1.5e-3, rounds: 4, validate_every: 2 }
metrics: [psnr, ssim] # These need no download.
