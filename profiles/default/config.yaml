# Snakemake reads this on every call. Each job's record says whether it is current or whole,
# so Snakemake's own ideas of both are switched off.
rerun-triggers: [mtime]
ignore-incomplete: true
keep-going: true  # one failed job does not stop the other games
scheduler: greedy
