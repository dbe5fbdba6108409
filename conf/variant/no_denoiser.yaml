# @package _global_
model: { denoise: false }
