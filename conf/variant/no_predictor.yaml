# @package _global_
model: { predict: false, prior_weight: 0 }
