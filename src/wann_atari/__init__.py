"""Weight Agnostic Neural Networks against gradient-based agents on Atari."""

__version__ = "0.1.0"
