# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lolv1,lolv2_real,lolv2_syn,lsrw_huawei,lsrw_nikon

study:
  name: priori_paired
  title: "Priori DCE, Table 3: paired sets"
  published: [priori_dce, Table 3]
  uses: [inputs, zero_dce_sets]
  metrics: [psnr, ssim, niqe, niqe_matlab, lpips_vgg]
  rows:
    - { label: Low, where: experiment=inputs, side: dark }
    - { label: Reference, where: experiment=inputs, side: reference }
    - { label: Zero-DCE, where: experiment=zero_dce_sets }
    - { label: Priori DCE, where: experiment=priori_paired }
  claims:
    - { text: Priori DCE beats Zero-DCE, better: Priori DCE, than: Zero-DCE }
