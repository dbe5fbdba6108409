# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lolv1,lolv2_real,lolv2_syn
      variant: baseline,prior,prior_ga,no_ga,full

study:
  name: priori_modules
  title: "Priori DCE, Table 2: modules"
  published: [priori_dce, Table 2]
  metrics: [psnr, ssim, niqe, niqe_matlab, lpips_vgg]
  rows:
    - { label: Baseline, where: variant=baseline }
    - { label: Prior, where: variant=prior }
    - { label: Prior + GA, where: variant=prior_ga }
    - { label: Prior + cubic, where: variant=no_ga }
    - { label: Prior + GA + cubic, where: variant=full }
  claims:
    - { text: Prior channels help, better: Prior, than: Baseline }
    - { text: GA helps, better: Prior + GA, than: Prior }
    - { text: GA helps with the cubic curve, better: Prior + GA + cubic, than: Prior + cubic }
    - { text: The cubic curve helps, better: Prior + GA + cubic, than: Prior + GA }
