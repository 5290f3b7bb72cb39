scores = pipeline.rule("score_agent", stages.SCORES)


rule score_agent:
    """The referee's held-out games for one run or control."""
    input:
        scores.inputs,
    output:
        scores.outputs,
    log:
        scores.log,
    conda:
        "../../envs/main.yaml"
    threads: scores.threads
    resources:
        **scores.resources,
    params:
        job=scores.name,
    shell:
        RUN_JOB


behaviour = pipeline.rule("check_behaviour", stages.BEHAVIOUR)


rule check_behaviour:
    """Frozen input, the weight sweep and a GIF for one run or control."""
    input:
        behaviour.inputs,
    output:
        behaviour.outputs,
    log:
        behaviour.log,
    conda:
        "../../envs/main.yaml"
    threads: behaviour.threads
    resources:
        **behaviour.resources,
    params:
        job=behaviour.name,
    shell:
        RUN_JOB
