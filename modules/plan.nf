include { campaignMemory ; mounts ; python } from './support/task'

// Checks the campaign, and puts the work that the results folder lacks into batches.
process PLAN {
    label 'process_single'
    memory { campaignMemory(task) }
    containerOptions { mounts() }

    input:
    path 'submission'
    path source, stageAs: 'source/*'

    output:
    path 'out', emit: part, optional: true
    tuple path('batches'), path('unusable.txt'), emit: batches, optional: true
    path 'refusal.json', emit: refusal, optional: true

    script:
    "${python(task)} plan.py"

    stub:
    """
    mkdir -p out/inputs/source out/inputs/files batches/00000
    echo '{"reused": [], "inject": 1, "recover": 1, "residual": 1, "cpu_seconds": 1, "memory_mb": 1}' > batches/00000/batch.json
    touch unusable.txt out/inputs/plan.json batches/00000/inject.json batches/00000/recover.json batches/00000/residual.json
    """
}
