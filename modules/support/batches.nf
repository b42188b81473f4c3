// A batch is a map of PLAN's batch.json, with the parts of the results folder that it has collected so far.

include { gather ; noteProgress ; publish } from './results'
include { largestBatch } from './task'

def readBatches(folder) {
    def batches = folder.listFiles().sort().collect { path ->
        def batch = new groovy.json.JsonSlurperClassic().parseText(path.resolve('batch.json').text)
        def reused = batch.remove('reused')
        batch + [name: path.name, folder: path, parts: reused ? [gather("reused-${path.name}", reused)] : []]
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
