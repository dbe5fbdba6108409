# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lolv1,lolv2_real,lolv2_syn
      model.loss: mse,mse_ssim

study:
  name: priori_loss
  title: "Priori DCE, Table 1: loss strategy"
  published: [priori_dce, Table 1]
  metrics: [psnr, ssim, niqe, niqe_matlab, lpips_vgg]
  rows:
    - { label: MSE, where: model.loss=mse }
    - { label: MSE + SSIM, where: model.loss=mse_ssim }
  claims:
    - { text: The SSIM term helps, better: MSE + SSIM, than: MSE }
