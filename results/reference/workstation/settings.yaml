# Laid over presets/workstation.yaml: the study ran it unchanged, on all five games.
games: [battle_zone, double_dunk, name_this_game, phoenix, qbert]
