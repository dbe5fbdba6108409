# @package _global_
train: false
weights: zlen

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: npe,lime,mef,dicm

study:
  name: zlen_pi
  title: "ZLEN, Table 3: unpaired sets"
  published: [zlen, Table 3]
  uses: [zero_dce_sets]
  metrics: [pi, niqe]
  rows:
    - { label: Zero-DCE, where: experiment=zero_dce_sets }
    - { label: ZLEN, where: experiment=zlen_pi }
  claims:
    - { text: ZLEN beats Zero-DCE, better: ZLEN, than: Zero-DCE }
