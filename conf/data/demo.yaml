name: demo
title: Demo
root: null
folders: [demo]
layouts:
  - { train: [train/low, train/high], test: [test/low, test/high] }
val_fraction: 0.05
sources:
  - kind: demo
