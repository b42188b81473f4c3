include { memoryFor ; mounts ; python ; timeFor } from './support/task'

// Makes a batch's strain, and the PSDs that its recoveries are given.
process INJECT {
    tag "${batch.name}"
    label 'process_low'
    memory { memoryFor(task) }
    time { timeFor(task, 0.5) }
    containerOptions { mounts() }

    input:
    tuple val(batch), path('inject.json'), path(parts, stageAs: 'parts/earlier?')
    path 'parts/plan/inputs/files'
    path 'source'

    output:
    tuple val(batch), path('out')

    script:
    "${python(task)} inject.py"

    stub:
    "mkdir out"
}
