# @package _global_
model: { pooled: true }
