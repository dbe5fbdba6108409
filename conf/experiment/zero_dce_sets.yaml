# @package _global_
train: false
weights: zero_dce

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lolv1,lolv2_real,lolv2_syn,lsrw_huawei,lsrw_nikon,dicm,lime,mef,npe

study:
  name: zero_dce_sets
  title: Zero-DCE on every test set
  kind: support
