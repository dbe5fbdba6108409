# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zlen
      model.dropout: "[],[5],[7],[1,2,3,4,5,6,7],[5,7]"

study:
  name: zlen_dropout
  title: "ZLEN, section 3.3.3: dropout placement"
  metrics: [psnr, ssim, lpips, lpips_vgg]
  rows:
    - { label: None, where: "model.dropout=[]" }
    - { label: Fifth, where: "model.dropout=[5]" }
    - { label: Last, where: "model.dropout=[7]" }
    - { label: All, where: "model.dropout=[1,2,3,4,5,6,7]" }
    - { label: Fifth and last, where: "model.dropout=[5,7]" }
  claims:
    - { text: Fifth and last beats fifth, better: Fifth and last, than: Fifth }
    - { text: Fifth and last beats last, better: Fifth and last, than: Last }
    - { text: Fifth and last beats all, better: Fifth and last, than: All }
