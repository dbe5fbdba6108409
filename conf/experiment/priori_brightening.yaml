# @package _global_
defaults:
  - override /data: sice

analysis: brightening

study:
  name: priori_brightening
  title: "Priori DCE, Figure 4: pixels that need brightening"
  kind: brightening
