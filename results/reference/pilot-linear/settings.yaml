# Chooses linear_cma's settings for equal-budget. Another seed leaves that study's held-out episodes unplayed.
study: pilot-linear
seed: 1
games: [battle_zone, name_this_game, phoenix, qbert]
observations: [ram]
agents: [linear_cma]
replicates: 1
budget: {steps: 2M}
linear_cma:  # from weights of zero, sigma changes no action, so it is not swept
  finetune: {episode: game, max_steps: 3000, episodes: 1, validation_episodes: 12, validate_every: 4}
sweep:
  linear_cma:
    ram_inputs: [scaled, standardised, bits, all_bits]
    finetune.population: [16, 64]
evaluation: {episodes: 15, max_frames: 36000}
behaviour: {frozen_episodes: 1, sweep_episodes: 1, gif_steps: 1}
curves: {episodes: 0}
