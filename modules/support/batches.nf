// A batch is a map of PLAN's batch.json, with the parts of the results folder that it has collected so far.

include { gather ; pipelineInfo ; publish ; replace } from './results'
include { largestBatch ; runFolder } from './task'

// What `chirpcheck status` and the progress bar read.
def noteProgress(facts) {
    def progress = facts + [started: workflow.start.toString(), journals: runFolder().resolve('journals').toUriString()]
    replace(pipelineInfo('progress.json')) { path -> path.text = groovy.json.JsonOutput.toJson(progress) }
}

def readBatches(folder) {
    def batches = folder.listFiles().sort().collect { path ->
        def batch = new groovy.json.JsonSlurperClassic().parseText(path.resolve('batch.json').text)
        def reused = batch.remove('reused')
        batch + [name: path.name, folder: path, parts: reused ? [gather(runFolder().resolve("reused-${path.name}"), reused)] : []]
    }
    def largest = ['cpu_seconds', 'memory_mb'].collectEntries { name -> [name, batches.collect { batch -> batch[name] }.max()] }
    largestBatch().text = groovy.json.JsonOutput.toJson(largest)
    noteProgress(recoveries: batches.sum(0) { batch -> batch.recover }, plan: folder.resolveSibling('out/inputs/plan.json').toUriString())
    return batches
}

// The inputs of a stage's tasks, for the batches that have work for it.
def workFor(batches, stage) {
    return batches
        .filter { batch -> batch[stage] > 0 }
        .map { batch -> tuple(batch, batch.folder.resolve("${stage}.json"), batch.parts) }
}

// The batches once a stage is over. What it made is published at once, so that a run that stops loses none of it.
def after(batches, stage, outputs) {
    return outputs
        .map { batch, part -> batch + [parts: batch.parts + [publish(part)]] }
        .mix(batches.filter { batch -> batch[stage] == 0 })
}
