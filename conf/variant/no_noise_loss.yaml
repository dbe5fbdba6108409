# @package _global_
model: { noise_loss: false }
