# @package _global_
train: false
weights: priori_lite

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      weights: zero_dce,zlen,zlen_plus,priori,priori_lite,priori_photo

study:
  name: shipped_lol
  title: The shipped weights on LOLv1
  shipped: true
  metrics: [psnr, ssim, niqe, lpips, lpips_vgg]
  rows:
    - { label: zero_dce, where: weights=zero_dce }
    - { label: zlen, where: weights=zlen }
    - { label: zlen_plus, where: weights=zlen_plus }
    - { label: priori, where: weights=priori }
    - { label: priori_lite, where: weights=priori_lite }
    - { label: priori_photo, where: weights=priori_photo }
  claims:
    - { text: zlen_plus beats zlen, better: zlen_plus, than: zlen }
    - { text: priori_lite beats priori, better: priori_lite, than: priori }
