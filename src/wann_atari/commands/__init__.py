"""One module for each command, with `SUMMARY`, `EXAMPLES`, `add_arguments` and `execute`.

They import the emulator, numba and Snakemake only when executed, so that `--help` is instant.
"""
