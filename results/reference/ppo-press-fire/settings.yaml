# The PPO of `equal-budget` stops pressing FIRE to start Name This Game. Here it has `press_fire`.
# These three runs were planned after two of that study's had been scored. They give no verdict.

study: ppo-press-fire
games: [name_this_game]
observations: [ram]
agents: [random, ppo]

budget: {steps: 10M, applies_to: all}

baselines:
  eval_every: 1M
  ppo:
    replicates: 3
    ram_inputs: standardised
    press_fire: true
    hyperparameters: {learning_rate: 1e-3}

behaviour: {frozen_episodes: 5, sweep_episodes: 1}
