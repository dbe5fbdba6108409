# @package _global_
model: { relative_snr: true }
