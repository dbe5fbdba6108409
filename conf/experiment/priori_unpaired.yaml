# @package _global_
train: false
weights: priori

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: dicm,lime,mef,npe

study:
  name: priori_unpaired
  title: "Priori DCE, Table 4: unpaired sets"
  published: [priori_dce, Table 4]
  uses: [inputs, zero_dce_sets, priori_gamma]
  metrics: [niqe, niqe_std, niqe_matlab, niqe_matlab_std]
  rows:
    - { label: Low, where: experiment=inputs, side: dark }
    - { label: Zero-DCE, where: experiment=zero_dce_sets }
    - { label: Priori DCE, where: experiment=priori_unpaired }
    - label: Priori DCE, γ tuned on the test set # The paper's values.
      where:
        - data=dicm model.gamma=1.1
        - data=lime model.gamma=2.9
        - data=mef model.gamma=3.5
        - data=npe model.gamma=1
  claims:
    - { text: Priori DCE beats Zero-DCE, better: Priori DCE, than: Zero-DCE }
