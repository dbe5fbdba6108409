name: darkface
title: DarkFace
root: null
folders: [DarkFace]
within: [images]
layouts:
  - all: [.]
content: night
val_every: 10
where: darkface/images at https://github.com/DeanP-R/modern-llie-methods
