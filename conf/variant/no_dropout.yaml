# @package _global_
model: { dropout: [] }
