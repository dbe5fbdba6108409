# @package _global_
train: false
weights: priori

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: dicm,lime,mef,npe
      model.gamma: null,0.5,1,1.1,2,2.9,3.5,4

study:
  name: priori_gamma
  title: "Priori DCE, Figures 11 and 12: γ"
  figure: gamma
  uses: [inputs]
  metrics: [niqe, niqe_matlab]
  rows:
    - { label: Automatic γ, where: model.gamma=null }
    - { label: γ = 0.5, where: model.gamma=0.5 }
    - { label: γ = 1, where: model.gamma=1 }
    - { label: γ = 1.1, where: model.gamma=1.1 }
    - { label: γ = 2, where: model.gamma=2 }
    - { label: γ = 2.9, where: model.gamma=2.9 }
    - { label: γ = 3.5, where: model.gamma=3.5 }
    - { label: γ = 4, where: model.gamma=4 }
