# @package _global_
model: { residual: false }
