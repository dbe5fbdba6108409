# @package _global_
model: { attention: sharp }
