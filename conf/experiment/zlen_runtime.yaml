# @package _global_
analysis: runtime

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zero_dce,zlen

study:
  name: zlen_runtime
  title: "ZLEN, Table 2: run time"
  kind: timing
  published: [zlen, Table 2]
  metrics: [seconds]
  rows:
    - { label: Zero-DCE, where: model=zero_dce }
    - { label: ZLEN, where: model=zlen }
