# Mone (2023)'s five evolutions on RAM, with his code's protocol: see docs/explanation/departures.md.
# Records are still confirmed as we do it. Read `first_life_score`, which is what Table 2 reports.

study: mone-2023
observations: [ram]
agents: [random, constant, wann]
replicates: 1

protocol: {frame_skip: 16}  # two skips of 4, one on top of the other
importance: {select: fixed}
budget: {steps: null}

evolution:
  episode: life
  max_steps: 375  # inferred from his numbers of generations: see docs/explanation/results.md
  ram_inputs: truncated
  rank_by_connections: 0.2  # NEAT's rule
  rank_otherwise: mean

evaluation:
  episodes: 10  # with each weight, as in Table 2
  max_frames: 6000  # a rollout's 375 steps

overrides:  # the configuration that the thesis chose for each game
  battle_zone:
    evolution:
      prob_addConn: 0.128
      prob_addNode: 0.141
      prob_enable: 0.278
      prob_mutAct: 0.179
      prob_initEnable: 0.483
  double_dunk:
    evolution:
      prob_addConn: 0.349
      prob_addNode: 0.156
      prob_enable: 0.233
      prob_mutAct: 0.505
      prob_initEnable: 0.474
  name_this_game:
    evolution:
      prob_addConn: 0.196
      prob_addNode: 0.27
      prob_enable: 0.213
      prob_mutAct: 0.104
      prob_initEnable: 0.058
  phoenix:
    evolution:
      prob_addConn: 0.351
      prob_addNode: 0.346
      prob_enable: 0.323
      prob_mutAct: 0.494
      prob_initEnable: 0.037
  qbert:
    evolution:
      prob_addConn: 0.266
      prob_addNode: 0.392
      prob_enable: 0.073
      prob_mutAct: 0.063
      prob_initEnable: 0.179
