// How a task starts Python, and the folders that it shares with other tasks.

// Nextflow passes these paths to the shell and to the container engine unquoted.
def isPlain(path) {
    return path.toString() ==~ /[\p{L}\p{N}_.\/+@%=-]+/
}

// Belongs to one results folder, and outlives a run, so that the next finds the recoveries that this one finished.
def keptFolder() {
    return workflow.workDir.resolve("kept-${file(params.outdir.toString(), glob: false).toUriString().md5()}")
}

def runFolder() {
    return workflow.workDir.resolve("run-${workflow.start.toInstant().toEpochMilli()}-${workflow.sessionId}")
}

// Holds bytecode and numba's machine code from task to task, and from run to run.
def cacheFolder() {
    def wanted = file(params.cache.toString(), glob: false)
    return isPlain(wanted) && wanted.mkdirs() && wanted.canWrite() ? wanted : workflow.workDir.resolve('cache')
}

def sharedFolders() {
    def sharesDisk = workflow.workDir.scheme == 'file' && params.shared_disk.toString() == 'true'
    return sharesDisk ? [CACHE: cacheFolder(), KEPT: keptFolder(), JOURNALS: runFolder().resolve('journals')] : [:]
}

def mounts() {
    def flag = workflow.containerEngine == 'apptainer' ? '-B' : '-v'
    return sharedFolders().collect { _name, folder -> "${flag} ${folder}:${folder}" }.join(' ')
}

// The tasks of a job array share one request, which cannot depend on their inputs. So each asks for what PLAN
// estimates for the largest batch, and for more on each retry. On this machine nothing is reserved.
def largestBatch() {
    return runFolder().resolve('largest.json')
}

def estimate(task, name) {
    return task.executor in [null, 'local'] ? null : new groovy.json.JsonSlurper().parseText(largestBatch().text)[name]
}

def memoryFor(task) {
    def megabytes = estimate(task, 'memory_mb')
    return megabytes ? "${(500 + megabytes) * task.attempt} MB" : null
}

def timeFor(task, timesEstimate) {
    def seconds = estimate(task, 'cpu_seconds')
    return seconds ? "${((900 + timesEstimate * seconds) * task.attempt).toLong()} s" : null
}

// A recovery is taken to hang after 100 times the estimate for its batch's average, and never before an hour.
def hangSeconds(batch) {
    def minutes = params.unit_minutes?.toString()?.toInteger()
    return minutes ? 60 * minutes : Math.max(3600d, 100d * batch.cpu_seconds / batch.recover).toLong()
}

def python(task, batch = null) {
    def shared = sharedFolders()
    def settings = [ATTEMPT: task.attempt, CACHE: shared.CACHE]
    if (batch) {
        settings += [UNIT_SECONDS: hangSeconds(batch), KEPT: shared.KEPT, JOURNAL: shared.JOURNALS?.resolve(batch.name)]
    }
    def assignments = settings.findAll { _name, value -> value != null }.collect { name, value -> "CHIRPCHECK_${name}=${value}" }
    return "${assignments.join(' ')} python -IB source/bin/enter.py"
}
