# The study on RAM, cut to what a workstation can run. The tables show each agent's cost in steps:
# the WANNs get ten times the baselines' budget here.

study: workstation
observations: [ram]
agents: [random, constant, wann, wann_finetuned, dqn, a2c, ppo]

finetune: {steps: 1M}
budget: {steps: null}

baselines:
  steps: 1M
  eval_every: 100k
  dqn: {replicates: 1}
  a2c: {replicates: 1}
  ppo: {replicates: 1}
