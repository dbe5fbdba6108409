# Your own images: data=folder data.root=FOLDER
name: folder
title: Your data
root: null
layouts:
  - { train: [train/low, train/high], test: [test/low, test/high] }
  - { train: [train/input, train/target], test: [test/input, test/target] }
  - { train: [train/low, train/normal], test: [test/low, test/normal] }
  - { train: [our485/low, our485/high], test: [eval15/low, eval15/high] }
  - all: [low, high]
  - all: [input, target]
  - all: [low, normal]
  - all: [dark, reference]
  - { train: [train], test: [test] }
  - all: [low]
  - all: [.]
private: true # No image goes to W&B.
val_fraction: 0.1
test_fraction: 0.1
max_side: 1024
