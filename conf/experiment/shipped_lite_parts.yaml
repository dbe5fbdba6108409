# @package _global_
extra_data: sice
test_split: val

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: priori_lite
      variant: full,no_residual,no_predictor,no_ga,pairs_only,record

study:
  name: shipped_lite_parts
  title: What each part of priori_lite gives
  metrics: [psnr, ssim, lpips_vgg]
  rows:
    - { label: Full model, where: variant=full }
    - { label: No residual, where: variant=no_residual }
    - { label: No predictor, where: variant=no_predictor }
    - { label: No GA, where: variant=no_ga }
    - { label: LOLv1's pairs only, where: variant=pairs_only }
    - { label: Tuned for the benchmark, where: variant=record }
  claims:
    - { text: The residual helps, better: Full model, than: No residual }
    - { text: The predictor helps, better: Full model, than: No predictor }
    - { text: GA helps, better: Full model, than: No GA }
    - { text: Wider data costs nothing on LOLv1, better: Full model, than: LOLv1's pairs only, equal: true }
    - { text: The tuning helps, better: Tuned for the benchmark, than: LOLv1's pairs only }
