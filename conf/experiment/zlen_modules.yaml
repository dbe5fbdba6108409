# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zlen
      variant: no_fusion,no_noise_loss,no_dropout,full

study:
  name: zlen_modules
  title: "ZLEN, Table 4: modules"
  published: [zlen, Table 4]
  metrics: [psnr, ssim, lpips, lpips_vgg]
  rows:
    - { label: No fusion, where: variant=no_fusion }
    - { label: No noise loss, where: variant=no_noise_loss }
    - { label: No dropout, where: variant=no_dropout }
    - { label: Full model, where: variant=full }
  claims:
    - { text: Noise fusion helps, better: Full model, than: No fusion }
    - { text: The noise loss helps, better: Full model, than: No noise loss }
    - { text: Dropout helps, better: Full model, than: No dropout }
