# @package _global_
model: { curve: quadratic }
