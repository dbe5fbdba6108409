# @package _global_
model: { mix: { brackets: 0 } }
