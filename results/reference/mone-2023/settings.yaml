# Laid over presets/mone-2023.yaml.

replicates: 3
curves: {episodes: 0}
