# Laid over presets/strong.yaml. Another seed leaves that study's held-out games unplayed.
study: pilot
seed: 1
agents: [random, constant, wann_finetuned]
replicates: 1
evaluation: {validation_episodes: 5, max_frames: 36000}
behaviour: {sweep_episodes: 1}
overrides:
  phoenix: {agents: [random, constant, wann_finetuned, linear_cma]}
