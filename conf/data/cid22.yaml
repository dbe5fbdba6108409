name: cid22
title: CID22
root: null
folders: [CID22]
within: [CID22-512]
layouts:
  - all: [.]
parts: [training, validation]
expected: { all: 250 }
val_fraction: 0
where: CID22/ at https://github.com/imazen/codec-corpus
