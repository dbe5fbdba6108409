name: kodak
title: Kodak
root: null
folders: [Kodak]
layouts:
  - all: [.]
expected: { all: 24 }
where: kodak/ at https://github.com/imazen/codec-corpus
