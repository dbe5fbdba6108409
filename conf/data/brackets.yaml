# SICE once more, as priori_photo reads it: by exposure bracket, and with more scenes kept out.
name: brackets
title: SICE
root: null
folders: [SICE]
within: [Dataset_Part1, Dataset_Part1/Dataset_Part1, SICE/Dataset_Part1, train_data]
sequences: true
layouts:
  - all: [.] # Zero-DCE's flat copy, which has no references.
content: brackets
val_fraction: 0.12
max_side: 768
where: >-
  the links at https://github.com/csjcai/SICE, or flat from Zero-DCE++/data/train_data at
  https://github.com/Li-Chongyi/Zero-DCE_extension
