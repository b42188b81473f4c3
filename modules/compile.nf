include { memoryFor ; mounts ; python ; timeFor } from './support/task'

// Compiles the likelihood's kernels once, beside INJECT, for recoveries that would each do so.
process COMPILE {
    label 'process_low'
    memory { memoryFor(task) }
    time { timeFor(task, 0) }
    containerOptions { mounts() }

    input:
    path 'source'

    output:
    path 'kernels'

    script:
    "${python(task)} compile.py"

    stub:
    "mkdir kernels"
}
