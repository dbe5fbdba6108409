# @package _global_
test_split: val

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zlen
      variant: full,no_fusion,sharp_attention,literal_attention,pooled_noise,relative_snr

study:
  name: zlen_readings
  title: "ZLEN: other readings of Eq. 5, 6 and 9, on validation scenes"
  metrics: [psnr, ssim, lpips_vgg]
  rows:
    - { label: Our reading, where: variant=full }
    - { label: No fusion, where: variant=no_fusion }
    - { label: Sharp attention, where: variant=sharp_attention }
    - { label: Eq. 6 as printed, where: variant=literal_attention }
    - { label: Eq. 5 pooled, where: variant=pooled_noise }
    - { label: Eq. 9 against the input, where: variant=relative_snr }
  claims:
    - { text: Sharp attention helps, better: Sharp attention, than: Our reading }
    - { text: Fusion helps once attention is sharp, better: Sharp attention, than: No fusion }
    - { text: Eq. 6 as printed helps, better: Eq. 6 as printed, than: Our reading }
    - { text: Pooling helps, better: Eq. 5 pooled, than: Our reading }
    - { text: Reading the input helps, better: Eq. 9 against the input, than: Our reading }
