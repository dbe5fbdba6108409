name: lolv1
title: LOLv1
root: null
folders: [LOLv1, LOLdataset, lol_dataset, LOL]
within: [LOLdataset, lol_dataset, LOLv1]
layouts:
  - { train: [our485/low, our485/high], test: [eval15/low, eval15/high] }
  - { train: [Train/input, Train/target], test: [Test/input, Test/target] }
expected: { train: 485, test: 15 }
val_fraction: 0.05
sources:
  - kind: zip
    address: https://huggingface.co/datasets/geekyrakshit/LoL-Dataset/resolve/main/lol_dataset.zip
  - { kind: drive_zip, address: 157bjO1_cFuSd0HWDUuAmcHRJDVyWpOxB }
where: https://huggingface.co/datasets/geekyrakshit/LoL-Dataset
