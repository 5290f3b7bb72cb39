study: qbert-image
games: [qbert]
observations: [image]
agents: [random, constant, wann, wann_finetuned, a2c, a2c_self_onn]
vae: {architecture: gray84}
importance: {select: fixed}
evolution: {steps: 2M}
finetune: {steps: 250k}
baselines:
  steps: 1M
  eval_every: 100k
  a2c: {replicates: 1}
