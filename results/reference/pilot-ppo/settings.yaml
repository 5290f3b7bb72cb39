# Chooses PPO's settings for equal-budget. Another seed leaves that study's held-out episodes unplayed.
study: pilot-ppo
seed: 1
games: [battle_zone, name_this_game, phoenix, qbert]
observations: [ram]
agents: [random, ppo, ppo_next]
replicates: 1
baselines:
  steps: 1M
  eval_every: 1M
  eval_episodes: 1
  ppo_next: {like: ppo, ram_inputs: standardised}  # a second round, on the coding that won the first
sweep:
  ppo:
    ram_inputs: [scaled, standardised, all_bits]
    hyperparameters.learning_rate: [2.5e-4, 1e-3]
  ppo_next:
    hyperparameters.learning_rate: [1e-3, 2.5e-3]
    network.dense: [[256], [256, 256]]
evaluation: {episodes: 15, max_frames: 36000}
behaviour: {frozen_episodes: 1, sweep_episodes: 1, gif_steps: 1}
curves: {episodes: 0}
