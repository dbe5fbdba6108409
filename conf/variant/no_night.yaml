# @package _global_
model: { mix: { night: 0 } }
