evolution = pipeline.rule("evolve_wann", stages.EVOLUTION)


rule evolve_wann:
    """Search for a topology."""
    input:
        evolution.inputs,
    output:
        evolution.outputs,
    log:
        evolution.log,
    wildcard_constraints:
        agent=pipeline.agents("wann"),
    conda:
        "../../envs/main.yaml"
    threads: evolution.threads
    resources:
        **evolution.resources,
    params:
        job=evolution.name,
    shell:
        RUN_JOB


finetune = pipeline.rule("finetune_wann", stages.FINETUNE)


rule finetune_wann:
    """Tune a champion's weights with CMA-ES."""
    input:
        finetune.inputs,
    output:
        finetune.outputs,
    log:
        finetune.log,
    wildcard_constraints:
        agent=pipeline.agents("finetuned"),
    conda:
        "../../envs/main.yaml"
    threads: finetune.threads
    resources:
        **finetune.resources,
    params:
        job=finetune.name,
    shell:
        RUN_JOB
