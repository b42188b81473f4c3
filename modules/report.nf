include { campaignMemory ; mounts ; python } from './support/task'

// Writes the HTML report, its figures, and the tables as CSV and LaTeX.
process REPORT {
    label 'process_single'
    memory { campaignMemory(task) }
    containerOptions { mounts() }

    input:
    path 'parts/plan'
    path 'parts/summary'
    path 'parts/posteriors'
    path 'parts/records'
    path 'source'

    output:
    path 'out'

    script:
    "${python(task)} report.py"

    stub:
    "mkdir out"
}
