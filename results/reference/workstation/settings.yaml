# Laid over presets/workstation.yaml: the games that have finished.
games: [double_dunk, phoenix, qbert]
