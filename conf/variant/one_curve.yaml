# @package _global_
model: { local: false }
