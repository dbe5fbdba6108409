# @package _global_
analysis: probability

study:
  name: priori_probability
  title: "Priori DCE, Figures 5 to 7: enhancement probability"
  kind: probability
  published: [priori_dce, Figures 5 to 7]
