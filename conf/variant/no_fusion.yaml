# @package _global_
model: { fusion: false }
