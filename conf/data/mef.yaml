name: mef
title: MEF
root: null
folders: [MEF]
within: [MEF]
layouts:
  - all: [.]
expected: { all: 17 }
sources:
  - { kind: drive_folder, address: 1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T, part: MEF }
where: https://drive.google.com/drive/folders/1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T
