# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.k: 1,3,5,7

study:
  name: priori_k
  title: "Priori DCE, Figure 9: curve steps"
  figure: k
  metrics: [psnr, ssim, niqe, lpips_vgg]
  rows:
    - { label: k = 1, where: model.k=1 }
    - { label: k = 3, where: model.k=3 }
    - { label: k = 5, where: model.k=5 }
    - { label: k = 7, where: model.k=7 }
  claims:
    - { text: k = 3 beats k = 1, better: k = 3, than: k = 1 }
    - { text: k = 5 beats k = 3, better: k = 5, than: k = 3 }
    - { text: k = 7 is level with k = 5, better: k = 7, than: k = 5, equal: true }
