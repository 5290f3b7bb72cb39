# Laid over presets/strong.yaml: more WANNs where the pilot was ahead of the controls.
# Five runs could not decide Phoenix, so it has twelve, and a test of its lead must allow for that second look.
overrides:
  battle_zone: {wanns: {wann: {replicates: 5}}}
  phoenix: {wanns: {wann: {replicates: 12}}}
  qbert: {wanns: {wann: {replicates: 5}}}
