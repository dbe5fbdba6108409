name: gain
training: none
gamma: null
brightness: null
