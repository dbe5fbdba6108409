name: lsrw_nikon
title: LSRW-Nikon
root: null
folders: [LSRW, lsrw_nikon]
within: [LSRW]
layouts:
  - train: [Training data/Nikon/low, Training data/Nikon/high]
    test: [Eval/Nikon/low, Eval/Nikon/high]
  - train: [Training data/Nikon/low, Training data/Nikon/high]
    test: [Eval/Eval/Nikon/low, Eval/Eval/Nikon/high]
expected: { train: 3150, test: 20 }
val_fraction: 0.02
where: the links at https://github.com/JianghaiSCU/R2RNet
