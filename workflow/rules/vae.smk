frames = pipeline.rule("collect_frames", stages.FRAMES)


rule collect_frames:
    """Play at random, and store what the screen showed."""
    input:
        frames.inputs,
    output:
        frames.outputs,
    log:
        frames.log,
    conda:
        "../../envs/main.yaml"
    threads: frames.threads
    resources:
        **frames.resources,
    params:
        job=frames.name,
    shell:
        RUN_JOB


vae = pipeline.rule("train_vae", stages.VAE)


rule train_vae:
    """Train one game's VAE."""
    input:
        vae.inputs,
    output:
        vae.outputs,
    log:
        vae.log,
    conda:
        "../../envs/main.yaml"
    threads: vae.threads
    resources:
        **vae.resources,
    params:
        job=vae.name,
    shell:
        RUN_JOB


rule vaes:
    """Target: every VAE."""
    input:
        pipeline.records_of(stages.VAE),
