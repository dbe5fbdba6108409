name: fusion
title: Fusion
root: null
folders: [Fusion]
layouts:
  - all: [.]
expected: { all: 18 }
where: Fusion/ at https://github.com/daeun00/FCANet
