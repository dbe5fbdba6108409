# @package _global_
model: { prior_channels: false, ga: false, curve: quadratic }
