# The study in results/ beside this file. Later releases must open it, so never remake it:
# a new format gets a new folder.
study: stored
games: [qbert]
agents: [random, constant, wann, wann_finetuned, a2c]
replicates: 1
vae: {architecture: gray84, latent: 2, episodes: 1, max_steps: 60, epochs: 1, batch_size: 16}
importance: {configs: 2, steps: 500, engine: sklearn, permutations: 19}
evolution: {steps: 30k, population: 8, max_steps: 150, confirmations: 2}
finetune: {generations: 2, population: 4, episodes: 1, validation_episodes: 1, validate_every: 1}
baselines:
  steps: 160
  eval_episodes: 1
  eval_max_frames: 400
  a2c: {observations: [ram], network: {dense: [8]}, hyperparameters: {n_envs: 2}}
evaluation: {episodes: 2, validation_episodes: 1, max_frames: 600}
behaviour: {frozen_episodes: 1, sweep_episodes: 1, gif_steps: 2}
