# The default study's RAM half, with the default main comparisons.
# DQN runs once in each game, as a run takes hours. It is in no main comparison.

study: full
observations: [ram]
agents: [random, constant, blind, wann, wann_finetuned, dqn, a2c, ppo]

baselines:
  dqn: {replicates: 1}
