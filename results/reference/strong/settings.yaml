# Laid over presets/strong.yaml: five runs where the pilot was ahead of the controls.
overrides:
  battle_zone: {replicates: 5}
  phoenix: {replicates: 5}
  qbert: {replicates: 5}
