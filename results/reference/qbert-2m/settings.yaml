study: qbert-2m
games: [qbert]
observations: [ram]
agents: [random, constant, wann]
importance: {select: fixed}
evolution: {steps: 2M}
