include { memoryFor ; mounts ; python ; recoveryCpus ; timeFor } from './support/task'

// Samples a batch's posteriors. It is staged neither the plan nor any truth.
process RECOVER {
    tag "${batch.name}"
    label 'process_long'
    cpus { recoveryCpus(task) }
    memory { memoryFor(task) }
    time { timeFor(task, 3) }
    containerOptions { mounts() }

    input:
    tuple val(batch), path('recover.json'), path(parts, stageAs: 'parts/earlier?')
    path 'parts/plan/inputs/files'
    path 'source'
    path kernels, stageAs: 'kernels'

    output:
    tuple val(batch), path('out')

    script:
    "${python(task, batch)} recover.py"

    stub:
    "mkdir out"
}
