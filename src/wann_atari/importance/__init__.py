"""Which mutation probabilities matter, and which set of them to evolve with."""
