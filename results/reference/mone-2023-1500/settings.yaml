# Laid over presets/mone-2023.yaml: the same runs, with rollouts four times as long.

study: mone-2023-1500
replicates: 3
evolution: {max_steps: 1500}
evaluation: {max_frames: 24000}
curves: {episodes: 0}
