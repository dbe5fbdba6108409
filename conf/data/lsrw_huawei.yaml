name: lsrw_huawei
title: LSRW-Huawei
root: null
folders: [LSRW, lsrw_huawei]
within: [LSRW]
layouts:
  - train: [Training data/Huawei/low, Training data/Huawei/high]
    test: [Eval/Huawei/low, Eval/Huawei/high]
  - train: [Training data/Huawei/low, Training data/Huawei/high]
    test: [Eval/Eval/Huawei/low, Eval/Eval/Huawei/high]
expected: { train: 2450, test: 30 }
val_fraction: 0.02
where: the links at https://github.com/JianghaiSCU/R2RNet
