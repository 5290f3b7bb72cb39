# All of this study's settings. `wann-atari run --configfile resolved.yaml` runs it again,
# whatever ./config.yaml says. A method's source_sha256 pins its code: remove it to run edited code.
resolved_format: 1
study: equal-budget
seed: 0
games: [battle_zone, double_dunk, name_this_game, phoenix, qbert]
observations: [ram]
agents: [random, constant, blind, wann_motif, wann_finetuned, linear_cma, ppo]
replicates: 10
ram_inputs: null
reuse: []
warm_start: false
protocol:
  frame_skip: 4
  sticky: 0.25
  noop_max: 30
  actions: full
  mode: null
  difficulty: 0
rollout:
  engine: shared
  emulator: auto
vae:
  architecture: rgb160
  latent: 128
  episodes: 75
  max_steps: 5000
  validation_share: 0.2
  epochs: 150
  patience: 5
  batch_size: 256
  learning_rate: 1e-4
  beta: 1
importance:
  space: null
  configs: 30
  repeats: 1
  steps: 1M
  engine: fanova
  permutations: 999
  select: fixed
evolution:
  steps: 10M
  population: 32
  episode: life
  max_steps: 1500
  cull_ratio: 0.2
  elite_ratio: 0.2
  tournament: 8
  mutations: 1
  race: null
  keep_champion: false
  rank_by_connections: 0.8
  rank_otherwise: best_weight
  ram_inputs: scaled
  confirmations: 20
  prob_addConn: 0.2
  prob_addNode: 0.25
  prob_enable: 0.05
  prob_mutAct: 0.5
  prob_initEnable: 0.5
finetune:
  generations:
    ram: 300
    image: 150
  steps: null
  population: 32
  episodes: 4
  sigma: 0.5
  validation_episodes: 20
  validate_every: 10
  episode: null
  max_steps: null
budget:
  applies_to: all
  steps: 10M
  evolution_share: 0.75
wanns:
  wann:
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
    finetune:
      population: 16
      episodes: 1
      sigma: 0.3
      validation_episodes: 12
      validate_every: 8
linear_cma:
  replicates: 5
  ram_inputs: all_bits
  finetune:
    population: 64
    episode: game
    max_steps: 3000
    episodes: 1
    validation_episodes: 12
    validate_every: 4
baselines:
  steps: 10M
  episode: life
  ram_inputs: scaled
  clip_rewards: true
  press_fire: false
  eval_every: 1M
  eval_episodes: 5
  eval_max_frames: 108000
  eval_deterministic: false
  dqn:
    algorithm: dqn
    network:
      widths: [32, 64, 64]
      kernels: [8, 4, 3]
      strides: [4, 2, 1]
      dense: [512]
    hyperparameters:
      learning_rate: 1e-4
      batch_size: 32
      buffer_size: 100k
      learning_starts: 100k
      train_freq: 4
      target_update_interval: 1k
      exploration_fraction: 0.1
      exploration_final_eps: 0.01
  a2c:
    algorithm: a2c
    network:
      widths: [16, 32]
      kernels: [8, 4]
      strides: [4, 2]
      dense: [256]
    hyperparameters:
      n_envs: 16
      n_steps: 5
      learning_rate: 7e-4
      optimizer: rmsprop_tf
      vf_coef: 0.25
      ent_coef: 0.01
  ppo:
    algorithm: ppo
    network:
      widths: [16, 32]
      kernels: [8, 4]
      strides: [4, 2]
      dense: [256]
    hyperparameters:
      n_envs: 8
      n_steps: 128
      n_epochs: 3
      batch_size: 256
      learning_rate: 1e-3
      clip_range: 0.1
      anneal: true
      gae_lambda: 0.95
      vf_coef: 1
      ent_coef: 0.01
    replicates: 5
    ram_inputs: standardised
  a2c_self_onn:
    like: a2c
    network:
      layer: self_onn
      q: 3
methods: {}
sweep: {}
plugins: []
evaluation:
  episodes: 30
  validation_episodes: 10
  max_frames: 108000
  deterministic: false
  seed: null
behaviour:
  frozen_episodes: 5
  sweep_episodes: 1
  gif_steps: 300
report:
  comparisons: [wann_motif vs blind, wann_motif vs ppo, wann_finetuned vs ppo]
  names: {}
  order: []
curves:
  episodes: 10
cluster:
  account: null
  cpu_partition: null
  gpu_partition: gpu
  image_search_on_gpu: false
  cpu_resources: {}
  gpu_resources: {}
  max_hours: 24
  threads:
    search: 8
    vae: 4
    baseline: 4
    report: 4
  checkpoint_seconds: 180
  tensorboard: false
overrides: {}
