include { memoryFor ; mounts ; python ; timeFor } from './support/task'

// Measures a batch's posteriors against the truth and the data.
process RESIDUAL {
    tag "${batch.name}"
    label 'process_low'
    memory { memoryFor(task) }
    time { timeFor(task, 0.5) }
    containerOptions { mounts() }

    input:
    tuple val(batch), path('residual.json'), path(parts, stageAs: 'parts/earlier?')
    path 'parts/plan/inputs/files'
    path 'source'

    output:
    tuple val(batch), path('out')

    script:
    "${python(task)} residual.py"

    stub:
    "mkdir out"
}
