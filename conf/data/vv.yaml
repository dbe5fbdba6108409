name: vv
title: VV
root: null
folders: [VV]
within: [VV]
layouts:
  - all: [.]
expected: { all: 24 }
sources:
  - { kind: drive_folder, address: 1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T, part: VV }
where: https://drive.google.com/drive/folders/1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T
