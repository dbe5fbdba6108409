name: polyu
title: PolyU
root: null
folders: [PolyU]
within: [CroppedImages]
layouts:
  - all: [.]
suffixes: [_real, _mean]
content: noise
expected: { all: 100 }
val_fraction: 0.1
where: CroppedImages/ at https://github.com/csjunxu/PolyU-Real-World-Noisy-Images-Dataset
