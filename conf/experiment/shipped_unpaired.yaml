# @package _global_
train: false
weights: priori_lite

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: dicm,lime,mef,npe
      weights: zlen_plus,priori_lite,priori_photo

study:
  name: shipped_unpaired
  title: The shipped weights on unpaired sets
  shipped: true
  uses: [inputs]
  metrics: [niqe, niqe_matlab]
  rows:
    - { label: Low, where: experiment=inputs, side: dark }
    - { label: zlen_plus, where: weights=zlen_plus }
    - { label: priori_lite, where: weights=priori_lite }
    - { label: priori_photo, where: weights=priori_photo }
