# @package _global_
extra_data: sice
test_split: val

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zlen_plus
      variant: full,no_residual,noise_hint,no_neighbours,fixed_exposure

study:
  name: shipped_plus_parts
  title: What each part of zlen_plus gives
  metrics: [psnr, ssim, lpips_vgg]
  rows:
    - { label: Full model, where: variant=full }
    - { label: No residual, where: variant=no_residual }
    - { label: With the noise map, where: variant=noise_hint }
    - { label: No real noise, where: variant=no_neighbours }
    - { label: Fixed exposure, where: variant=fixed_exposure }
  claims:
    - { text: The residual helps, better: Full model, than: No residual }
    - { text: The noise map helps, better: With the noise map, than: Full model }
    - { text: Real noise helps, better: Full model, than: No real noise }
    - { text: Adaptive exposure helps, better: Full model, than: Fixed exposure }
