name: dicm
title: DICM
root: null
folders: [DICM]
within: [DICM]
layouts:
  - all: [.]
expected: { all: 69 }
sources:
  - { kind: drive_folder, address: 1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T, part: DICM }
where: https://drive.google.com/drive/folders/1lp6m5JE3kf3M66Dicbx5wSnvhxt90V4T
