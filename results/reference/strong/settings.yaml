# Laid over presets/strong.yaml: five WANNs where the pilot was ahead of the controls.
overrides:
  battle_zone: {wanns: {wann: {replicates: 5}}}
  phoenix: {wanns: {wann: {replicates: 5}}}
  qbert: {wanns: {wann: {replicates: 5}}}
