# @package _global_
model: { ga: false }
