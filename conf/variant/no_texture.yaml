# @package _global_
model: { texture: 0 }
