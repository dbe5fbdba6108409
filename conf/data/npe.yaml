name: npe
title: NPE
root: null
folders: [NPE]
within: [NPE]
parts: [NPE, NPE-ex1, NPE-ex2, NPE-ex3]
layouts:
  - all: [.]
expected: { all: 85 }
sources:
  - { kind: drive_folder, address: 1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T, part: NPE }
where: https://drive.google.com/drive/folders/1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T
