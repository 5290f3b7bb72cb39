"""How an Atari game is played."""
