name: lolv2_real
title: LOLv2-Real
root: null
folders: [LOLv2, LOL-v2, lolv2_real, Real_captured]
within: [Real_captured, LOL-v2/Real_captured, LOLv2/Real_captured]
layouts:
  - { train: [Train/Low, Train/Normal], test: [Test/Low, Test/Normal] }
expected: { train: 689, test: 100 }
val_fraction: 0.05
sources:
  - kind: drive_zip
    address: 1dzuLCk9_gE2bFF222n3-7GVUlSVHpMYC
    sha256: 9820d8b112438d94d1f5d4d25817eee618a8cf4bc63a65cd6b19f5a98c3faefa
where: https://drive.google.com/file/d/1dzuLCk9_gE2bFF222n3-7GVUlSVHpMYC
overlaps: [lolv1] # 86 of its 100 test inputs are LOLv1 training files.
