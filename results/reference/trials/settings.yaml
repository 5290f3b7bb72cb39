# Trials of search settings.
study: trials
games: [battle_zone, name_this_game, phoenix]
observations: [ram]
agents: [bytes_finetuned, unraced_finetuned, raced_finetuned, denser_finetuned, kept_finetuned]
replicates: 1
importance: {select: fixed}
budget: {steps: 1M, evolution_share: 0.6}
evolution:
  ram_inputs: bits
  episode: game
  max_steps: 1000
  race: 0.5
  confirmations: 4
  mutations: 2
  rank_by_connections: 0
  rank_otherwise: mean
  prob_initEnable: 0.003
  prob_enable: 0.6
  prob_addNode: 0.2
  prob_addConn: 0.1
  prob_mutAct: 0.1
finetune: {population: 12, episodes: 1, sigma: 1, validation_episodes: 10, validate_every: 15}
wanns:
  raced: {}
  denser: {evolution: {prob_initEnable: 0.015, mutations: 8}}
  kept:
    budget: {steps: 3M, evolution_share: 0.75}
    evolution:
      {population: 64, race: 0.4, keep_champion: true, confirmations: 8, elite_ratio: 0.1, max_steps: 1200}
    finetune: {population: 24, sigma: 0.3, validation_episodes: 20, validate_every: 8}
  unraced: {evolution: {race: null}}
  bytes: {evolution: {ram_inputs: standardised}}
