# A sparse search on RAM's bits, beside a linear policy. The preset equal-budget runs the same search for longer.
# `budget.steps` is all that one run may take. Set it to 10M for the full study's budget.

study: strong
observations: [ram]
agents: [random, constant, wann, wann_finetuned, linear_cma]

importance: {select: fixed}
budget: {steps: 3M, evolution_share: 0.75}

evolution:
  ram_inputs: bits  # so that a network can tap a button
  episode: game  # one life rewards hiding
  max_steps: 3000
  population: 40
  race: 0.45
  keep_champion: true
  confirmations: 5
  elite_ratio: 0.1
  rank_by_connections: 0  # the networks are tiny already
  rank_otherwise: mean
  prob_initEnable: 0.0015  # three or four connections, and so few actions
  prob_enable: 0.6
  prob_addNode: 0.2
  prob_addConn: 0.1
  prob_mutAct: 0.1

finetune:
  population: 16
  episodes: 1
  sigma: 0.3
  validation_episodes: 12
  validate_every: 8
