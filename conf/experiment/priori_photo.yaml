# @package _global_
# The recipe and data of priori_photo.safetensors.
defaults:
  - override /model: priori_photo

extra_data: [brackets, cid22, clic, darkface, polyu]
test_split: val # The test set is for finished candidates.
metrics: [psnr, ssim]
trainer: { compile: true }
