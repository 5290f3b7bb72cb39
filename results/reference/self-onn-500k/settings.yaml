games: [breakout]
replicates: 1
overrides: {breakout: {agents: [random, a2c, a2c_self_onn]}}
