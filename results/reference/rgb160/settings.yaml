# The default image path in one game, as large as six core-hours allow without a GPU.
# The VAE has its default architecture, but fewer frames and epochs, and so smaller batches.

study: rgb160
games: [qbert]
observations: [image]
agents: [random, blind, wann, wann_finetuned, ppo]

budget: {steps: 2M, applies_to: all, evolution_share: 0.75}
importance: {select: fixed}
vae: {episodes: 40, epochs: 10, batch_size: 32}
baselines: {eval_every: 500k}

report:
  comparisons: [wann_finetuned vs blind, wann_finetuned vs ppo]

cluster: {gpu_partition: null}
