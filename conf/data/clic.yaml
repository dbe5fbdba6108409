name: clic
title: CLIC 2025
root: null
folders: [clic2025]
layouts:
  - all: [.]
parts: [validation, final-test]
val_fraction: 0
where: clic2025/ at https://github.com/imazen/codec-corpus
