# @package _global_
analysis: runtime

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: zero_dce,priori

study:
  name: priori_speed
  title: "Priori DCE, Table 3: size and speed"
  kind: timing
  published: [priori_dce, Table 3]
  metrics: [params_m, macs_g, fps]
  rows:
    - { label: Zero-DCE, where: model=zero_dce }
    - { label: Priori DCE, where: model=priori }
