# The full study. A preset, or a file of your own, is laid over it and holds only what differs.
# Counts may be written 10M, 1e7 or 10_000_000. docs/reference/settings.md has the limits.

study: full  # results go to results/<study>/
seed: 0  # every job's random seed derives from this and the job's identity
games: [battle_zone, double_dunk, name_this_game, phoenix, qbert]  # any single-player ALE game
observations: [ram, image]  # what agents see: the console's 128 bytes of RAM, the screen, or both
agents: [random, constant, blind, wann, wann_finetuned, dqn, a2c, ppo, a2c_self_onn]  # who takes part
replicates: 3  # independent training runs of each agent; a verdict needs 3
ram_inputs: null  # if set, it replaces evolution.ram_inputs and baselines.ram_inputs, and serves methods
reuse: []  # other studies whose matching results are copied, e.g. [results/first]
warm_start: false  # true: a raised budget carries on even where a fresh run would end otherwise

protocol:  # the same for every agent, in training and in scoring
  frame_skip: 4  # frames in one step
  sticky: 0.25  # chance, at each frame, that the previous action is held
  noop_max: 30  # an episode opens with 1 to this many idle frames; 0 for none
  actions: full  # all 18, or the game's minimal set
  mode: null  # one of ALE's modes of the game; null for its default
  difficulty: 0  # one of ALE's difficulties of the game

rollout:  # changing these reruns nothing
  engine: shared  # shared emulates each distinct play once; plain plays each rollout alone
  emulator: auto  # auto trains on RAM with the fast console wherever it is exact; ale never does

vae:  # the autoencoder whose latents a WANN on images reads; one for each game
  architecture: rgb160  # rgb160: 160 x 160 in colour; gray84: 84 x 84 in grey
  latent: 128  # inputs of a WANN on images
  episodes: 75  # episodes of random play to take frames from
  max_steps: 5000  # frames from one episode, at most
  validation_share: 0.2  # share of the frames kept for validation
  epochs: 150  # passes over the frames, at most
  patience: 5  # epochs without a lower validation loss before training stops
  batch_size: 256  # frames in a batch, at most
  learning_rate: 1e-4  # Adam's learning rate
  beta: 1  # weight of the KL term

importance:  # one analysis for each game, on RAM
  space: null  # the settings of evolution to rank, e.g. {population: {range: [8, 128], log: true}}; null: its five probabilities
  configs: 30  # sampled sets of values, the same for all games
  repeats: 1  # searches with each set
  steps: 1M  # budget of each search
  engine: fanova  # fanova: the package of that name; sklearn: scikit-learn's forest
  permutations: 999  # shuffles behind each p-value
  select: predicted  # predicted: best by the forest; observed: best raw score; fixed: skip this stage

evolution:  # the search for a WANN's wiring
  steps: 10M  # budget, checked after each generation; confirmations are counted apart
  population: 32  # networks in a generation
  episode: life  # a training episode ends with the first life, or with the game
  max_steps: 1500  # steps in one training episode, at most
  cull_ratio: 0.2  # worst share, which has no children
  elite_ratio: 0.2  # best share of the rest, which passes on unchanged
  tournament: 8  # candidates for each parent
  mutations: 1  # mutations for each child
  race: null  # if set, each weight has its own episode, and only this best share plays the next
  keep_champion: false  # true: the champion ranks first in every generation
  rank_by_connections: 0.8  # chance that smallness is the second objective, beside the mean score
  rank_otherwise: best_weight  # the second objective when it is not; mean: the mean score alone
  ram_inputs: scaled  # byte / 255; standardised; bits: the liveliest 128; all_bits; truncated: Mone's code
  confirmations: 20  # seeds on which a record must hold
  # These five apply with `select: fixed`, and where all of a game's trials score the same.
  prob_addConn: 0.2  # connect a node to one in a later layer
  prob_addNode: 0.25  # split a connection with a node of random activation
  prob_enable: 0.05  # enable a disabled connection
  prob_mutAct: 0.5  # change a hidden node's activation
  prob_initEnable: 0.5  # chance that each connection starts enabled

finetune:  # CMA-ES on the champion's weights
  generations: {ram: 300, image: 150}  # budget in generations; one number sets both
  steps: null  # a second budget, in steps; the first one reached ends the run
  population: 32  # candidates in a generation
  episodes: 4  # episodes for each candidate
  sigma: 0.5  # first step size
  validation_episodes: 20  # episodes on which the distribution's mean is scored; the best is kept
  validate_every: 10  # generations between validations
  episode: null  # where an episode ends; null: as in evolution
  max_steps: null  # steps in one episode, at most; null: as in evolution

budget:  # one total for a run, which the agent linear_cma needs
  applies_to: evolved  # all: every trained agent takes this total, and passes it by 2% at most
  steps: null  # if set, it replaces evolution.steps, finetune.steps and finetune.generations
  evolution_share: 0.5  # for the search and its confirmations; finetuning gets what is left

wanns:  # searches of your own; each name gives two agents, NAME and NAME_finetuned
  wann: {}  # may hold its own evolution, finetune, budget and replicates

linear_cma: {}  # the linear policy; may hold its own ram_inputs, finetune and replicates

baselines:  # gradient-based agents; an agent's block may repeat any of the shared keys
  steps: 10M  # budget; training ends with the rollout that reaches it
  episode: life  # where a training episode ends; scoring always plays to game over
  ram_inputs: scaled  # how RAM is coded, as under evolution
  clip_rewards: true  # to -1, 0 or 1, in training only
  press_fire: false  # true: every life starts with FIRE, as in SB3's wrappers, in scoring too
  eval_every: 250k  # steps between evaluations on validation seeds
  eval_episodes: 5  # episodes in each evaluation
  eval_max_frames: 108000  # the cap on those episodes
  eval_deterministic: false  # true: the best action is always taken in them
  dqn:
    algorithm: dqn
    network: {widths: [32, 64, 64], kernels: [8, 4, 3], strides: [4, 2, 1], dense: [512]}
    hyperparameters:
      learning_rate: 1e-4  # the optimiser's step size
      batch_size: 32  # steps in a minibatch
      buffer_size: 100k  # steps in the replay buffer
      learning_starts: 100k  # random steps before the first update
      train_freq: 4  # steps between updates
      target_update_interval: 1k  # steps between updates of the target network
      exploration_fraction: 0.1  # share of the run over which epsilon falls
      exploration_final_eps: 0.01  # epsilon after that
  a2c:
    algorithm: a2c
    network: {widths: [16, 32], kernels: [8, 4], strides: [4, 2], dense: [256]}
    hyperparameters:
      n_envs: 16  # environments side by side
      n_steps: 5  # steps of each environment for one update
      learning_rate: 7e-4  # the optimiser's step size
      optimizer: rmsprop_tf  # TensorFlow's variant; or rmsprop
      vf_coef: 0.25  # weight of the value loss
      ent_coef: 0.01  # weight of the entropy bonus
  ppo:
    algorithm: ppo
    network: {widths: [16, 32], kernels: [8, 4], strides: [4, 2], dense: [256]}
    hyperparameters:
      n_envs: 8  # environments side by side
      n_steps: 128  # steps of each environment for one update
      n_epochs: 3  # passes over each rollout
      batch_size: 256  # steps in a minibatch
      learning_rate: 2.5e-4  # the optimiser's step size
      clip_range: 0.1  # how far an update may move the probability ratio from 1
      anneal: true  # true: learning_rate and clip_range fall to zero
      gae_lambda: 0.95  # lambda of the advantage estimate
      vf_coef: 1  # weight of the value loss
      ent_coef: 0.01  # weight of the entropy bonus
  a2c_self_onn:  # on images only
    like: a2c  # a copy of that block, with what follows laid over it
    network: {layer: self_onn, q: 3}

methods: {}  # your own, e.g. {my_ga: {module: my_ga.py, steps: 1M}}; see docs/how-to/own-method.md
sweep: {}  # variants that take a listed agent's place, e.g. {wann: {evolution.population: [16, 64]}}
plugins: []  # modules that add codings, stages or methods; see docs/how-to/plugins.md

evaluation:  # the referee
  episodes: 30  # held-out episodes, the same for every agent
  validation_episodes: 10  # episodes on which the constant action is chosen
  max_frames: 108000  # an episode is cut off, and marked, here
  deterministic: false  # true: A2C, PPO and DQN always take their best action
  seed: null  # of the held-out episodes, so that studies can share them; null: the study's seed

behaviour:  # the report's "Is it really playing?"
  frozen_episodes: 10  # held-out episodes played again with the input frozen, and blind
  sweep_episodes: 3  # episodes at each shared weight from -2.5 to 2.5
  gif_steps: 300  # length of the GIF of each agent

report:  # changing these rewrites the tables and the report, and trains nothing
  comparisons: []  # the only pairs that get a verdict, e.g. [wann vs ppo]; []: the default ones
  names: {}  # display names in tables and figures, e.g. {wann_finetuned: WANN + CMA-ES}
  order: []  # the agents that come first in tables and figures, e.g. [ppo, wann]

curves:  # the report's sample efficiency; changing this retrains nothing
  episodes: 10  # for each point, the same for every agent; 0: no curves

cluster:  # changing these reruns nothing
  account: null  # your Slurm account; null: the default one
  cpu_partition: null  # where CPU jobs run; null: the cluster's default partition
  gpu_partition: gpu  # where VAEs and baselines on pixels train; null: the cluster has no GPUs
  image_search_on_gpu: false  # true: searches on latents go to GPU nodes too
  cpu_resources: {}  # for CPU jobs, by the Slurm plugin's names, e.g. {qos: long, constraint: skylake}
  gpu_resources: {}  # for GPU jobs, e.g. {slurm_account: lab_gpu, gpu_model: a100}
  max_hours: 24  # longest request, within the limits of the partition and the QOS; null: 24
  threads: {search: 8, vae: 4, baseline: 4, report: 4}  # cores for one job; --cores caps them
  checkpoint_seconds: 180  # time between the checkpoints of a job
  tensorboard: false  # true: jobs write their curves to logs/tensorboard/; needs that extra

overrides: {}  # settings for one game, e.g. {qbert: {evolution: {steps: 20M}}}
