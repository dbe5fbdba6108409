# @package _global_
# priori_lite tuned for a benchmark's pairs, and not for other photos.
model:
  width: 20
  examples: 512 # The prior comes from the most similar training pairs.
  headroom: 0.0 # References have white where the dark image gives no sign of it.
  mix: { untouched: 0, darkened: 0, jitter: 0 }
  retone: 0.05
  ssim_weight: 2
