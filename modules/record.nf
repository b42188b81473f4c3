include { campaignMemory ; mounts ; python } from './support/task'

// Adds this run to the DuckDB store.
process RECORD {
    label 'process_single'
    memory { campaignMemory(task) }
    containerOptions { mounts() }

    input:
    path 'parts/plan'
    path 'parts/summary'
    path 'parts/report'
    path 'parts/records'
    path 'results'
    path 'source'

    output:
    tuple path('out'), path('handover.json'), emit: store, optional: true
    path 'refusal.json', emit: refusal, optional: true

    script:
    "${python(task)} record.py"

    stub:
    "mkdir out && echo [] > handover.json"
}
