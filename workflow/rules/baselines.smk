baseline = pipeline.rule("train_baseline", stages.BASELINE)


rule train_baseline:
    """Train one Stable-Baselines3 agent."""
    input:
        baseline.inputs,
    output:
        baseline.outputs,
    log:
        baseline.log,
    wildcard_constraints:
        agent=pipeline.agents("baseline"),
    conda:
        "../../envs/main.yaml"
    threads: baseline.threads
    resources:
        **baseline.resources,
    params:
        job=baseline.name,
    shell:
        RUN_JOB
