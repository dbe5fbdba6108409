# @package _global_
model: { mix: { night: 0, night_crops: 0, lamplit: 0 } }
