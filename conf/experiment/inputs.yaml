# @package _global_
analysis: inputs

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lolv1,lolv2_real,lolv2_syn,lsrw_huawei,lsrw_nikon,dicm,lime,mef,npe

study:
  name: inputs
  title: The untouched test images
  kind: support
