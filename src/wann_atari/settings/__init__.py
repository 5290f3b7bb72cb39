"""Typed settings, game names and seeds. Nothing here loads torch, ALE or numba."""
