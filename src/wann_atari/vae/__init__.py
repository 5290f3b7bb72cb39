"""From screens to the latents that a WANN takes as its inputs."""
