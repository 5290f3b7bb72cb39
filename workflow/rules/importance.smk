trial = pipeline.rule("run_trial", stages.TRIAL)


rule run_trial:
    """One short search with one sampled configuration."""
    input:
        trial.inputs,
    output:
        trial.outputs,
    log:
        trial.log,
    conda:
        "../../envs/main.yaml"
    threads: trial.threads
    resources:
        **trial.resources,
    params:
        job=trial.name,
    shell:
        RUN_JOB


importance = pipeline.rule("rank_hyperparameters", stages.IMPORTANCE)


rule rank_hyperparameters:
    """fANOVA on one game's trials, and the choice of a configuration."""
    input:
        importance.inputs,
    output:
        importance.outputs,
    log:
        importance.log,
    conda:
        "../../envs/fanova.yaml"
    threads: importance.threads
    resources:
        **importance.resources,
    params:
        job=importance.name,
    shell:
        RUN_JOB


rule importances:
    """Target: every importance analysis."""
    input:
        pipeline.records_of(stages.IMPORTANCE),
