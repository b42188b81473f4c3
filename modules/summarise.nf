include { mounts ; python } from './support/task'

// Turns the measurements into bias, coverage, verdicts and diagnoses.
process SUMMARISE {
    label 'process_single'
    containerOptions { mounts() }

    input:
    path 'parts/plan'
    path 'parts/measurements'
    path 'parts/records'
    path 'source'

    output:
    path 'out', emit: part
    path 'shown.txt', emit: shown

    script:
    "${python(task)} summarise.py"

    stub:
    "mkdir out && touch shown.txt"
}
