# Laid over presets/mone-2023.yaml: more runs where ours lay far from the thesis.
overrides:
  name_this_game: {replicates: 3}
  qbert: {replicates: 3}
