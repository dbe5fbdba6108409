name: clahe
training: none
clip_limit: 40.0
tiles: 8
