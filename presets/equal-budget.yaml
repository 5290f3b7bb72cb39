# Our question on RAM, on equal terms: every run of every trained agent takes 10M steps in all.
# PPO and linear_cma have the settings that did best in a pilot: see docs/explanation/results.md.

study: equal-budget
observations: [ram]
agents: [random, constant, blind, wann_motif, wann_finetuned, linear_cma, ppo]
replicates: 10  # of blind and wann_motif

budget: {steps: 10M, applies_to: all, evolution_share: 0.75}
importance: {select: fixed}

report:
  comparisons: [wann_motif vs blind, wann_motif vs ppo, wann_finetuned vs ppo]

wanns:
  wann:  # the search of the preset `strong`
    replicates: 5
    evolution:
      ram_inputs: bits
      episode: game
      max_steps: 3000
      population: 40
      race: 0.45
      keep_champion: true
      confirmations: 5
      elite_ratio: 0.1
      rank_by_connections: 0
      rank_otherwise: mean
      prob_initEnable: 0.0015
      prob_enable: 0.6
      prob_addNode: 0.2
      prob_addConn: 0.1
      prob_mutAct: 0.1
    finetune: {population: 16, episodes: 1, sigma: 0.3, validation_episodes: 12, validate_every: 8}

linear_cma:
  replicates: 5
  ram_inputs: all_bits
  finetune:
    {population: 64, episode: game, max_steps: 3000, episodes: 1, validation_episodes: 12, validate_every: 4}

baselines:
  eval_every: 1M
  ppo:
    replicates: 5
    ram_inputs: standardised
    hyperparameters: {learning_rate: 1e-3}

behaviour: {frozen_episodes: 5, sweep_episodes: 1}
