# @package _global_
model: { mix: { neighbours: 0 } }
