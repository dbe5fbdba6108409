# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: gain,clahe,zero_dce,zlen

study:
  name: zlen_lol
  title: "ZLEN, Table 1: LOLv1"
  published: [zlen, Table 1]
  metrics: [psnr, ssim, lpips, lpips_vgg]
  rows:
    - { label: Gain (untrained), where: model=gain }
    - { label: CLAHE (untrained), where: model=clahe }
    - { label: Zero-DCE, where: model=zero_dce }
    - { label: ZLEN, where: model=zlen }
  claims:
    - { text: ZLEN beats Zero-DCE, better: ZLEN, than: Zero-DCE }
