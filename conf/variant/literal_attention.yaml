# @package _global_
model: { attention: literal }
