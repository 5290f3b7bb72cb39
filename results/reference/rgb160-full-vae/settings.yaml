# The WANNs of `rgb160` on a VAE of the default size, best trained on a GPU. Nothing else changes.
# This study was planned after that one had been scored. PPO reads no VAE, so it is not repeated.

study: rgb160-full-vae
games: [qbert]
observations: [image]
agents: [random, blind, wann, wann_finetuned]

budget: {steps: 2M, applies_to: all, evolution_share: 0.75}
importance: {select: fixed}

report:
  comparisons: [wann_finetuned vs blind]
