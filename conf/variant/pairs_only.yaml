# @package _global_
model: { mix: { untouched: 0, darkened: 0, jitter: 0 }, retone: 0 }
