# @package _global_
model: { noise_hint: true }
