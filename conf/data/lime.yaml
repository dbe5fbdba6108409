name: lime
title: LIME
root: null
folders: [LIME]
within: [LIME]
layouts:
  - all: [.]
expected: { all: 10 }
sources:
  - { kind: drive_folder, address: 1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T, part: LIME }
where: https://drive.google.com/drive/folders/1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T
