# How Snakemake talks to Slurm. Your account and partitions go under `cluster` in config.yaml.
executor: slurm
jobs: 200  # in the queue at once
retries: 10  # a job that runs out of time carries on from its checkpoint
latency-wait: 60  # seconds for a file to appear on the shared file system
slurm-status-command: squeue  # needs no accounting database
slurm-requeue: true  # Slurm itself restarts a preempted job
