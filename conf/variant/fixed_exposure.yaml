# @package _global_
model: { adaptive: false }
