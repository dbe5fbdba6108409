# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: zlen_literal,zero_dce_darkened

study:
  name: zlen_choices
  title: "ZLEN: how much is owed to the choices that the paper leaves open"
  uses: [zlen_lol]
  metrics: [psnr, ssim, lpips_vgg]
  rows:
    - { label: Zero-DCE, where: model=zero_dce }
    - { label: ZLEN without our choices, where: variant=zlen_literal }
    - { label: Zero-DCE with our choices, where: variant=zero_dce_darkened }
    - { label: ZLEN, where: model=zlen }
  claims:
    - { text: ZLEN beats Zero-DCE when neither has our choices, better: ZLEN without our choices, than: Zero-DCE }
    - { text: ZLEN beats Zero-DCE when both have them, better: ZLEN, than: Zero-DCE with our choices }
