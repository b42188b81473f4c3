// The results folder. publishDir would copy in place and in any order, so a kill could leave half a file
// that the next run takes for a result. Here each file arrives by a rename, after its record, and the store last.

include { checkParameters ; pathParameter ; refuse } from './parameters'
include { keptFolder ; prepareTasks ; runFolder } from './task'

def results() {
    return pathParameter('outdir')
}

def pipelineInfo(name) {
    return results().resolve('pipeline_info').resolve(name)
}

def replace(target, write) {
    target.parent.mkdirs()
    def partial = pipelineInfo(".${UUID.randomUUID()}.partial")
    write.call(partial)
    if (target.scheme == 'file') {
        java.nio.file.Files.move(partial, target, java.nio.file.StandardCopyOption.ATOMIC_MOVE)
    }
    else {
        partial.moveTo(target)
    }
}

// What `chirpcheck status` and the progress bar read.
def noteProgress(facts) {
    def progress = facts + [started: workflow.start.toString(), journals: runFolder().resolve('journals').toUriString()]
    replace(pipelineInfo('progress.json')) { path -> path.text = groovy.json.JsonOutput.toJson(progress) }
}

// Checks that the run can start, and keeps other runs out until what this returns is closed.
def claim() {
    checkParameters()
    prepareTasks()
    def ours = ['inputs', 'data', 'psds', 'posteriors', 'measurements', 'records', 'tables', 'figures', 'summary.json', 'report.html', 'provenance.duckdb']
    def taken = ours.find { name -> results().resolve(name).exists() }
    if (taken && !namesIn('records').any { name -> name ==~ /records\/[0-9a-f]{32}\.json/ }) {
        refuse("${results()} holds ${taken}, which is not from chirpcheck and could be overwritten; choose another --outdir")
    }
    def lockFile = pipelineInfo('run.lock')
    if (!lockFile.parent.mkdirs()) {
        refuse("cannot write to ${results()}; choose another --outdir")
    }
    if (lockFile.scheme != 'file') {
        return new StringReader('') // object stores have no locks
    }
    def lock = new RandomAccessFile(lockFile.toFile(), 'rw').getChannel()
    if (!lock.tryLock()) {
        refuse("another run is writing to ${results()}")
    }
    lockFile.parent.listFiles().findAll { path -> path.name.endsWith('.partial') }.each { path -> path.delete() }
    return lock
}

def namesIn(name) {
    def folder = results().resolve(name)
    return folder.exists() ? folder.list().findAll { entry -> !entry.startsWith('.') }.collect { entry -> "${name}/${entry}".toString() } : []
}

// Copies files of the results folder into a part that a task can be handed.
def gather(label, names) {
    def part = runFolder().resolve(label.toString())
    part.mkdirs()
    names.each { name -> results().resolve(name).copyTo(part.resolve(name)) }
    return part
}

def gatherAll(name) {
    return gather(name, namesIn(name))
}

def filesOf(part) {
    def names = []
    part.eachFileRecurse { path ->
        if (path.isFile()) {
            names.add(part.relativize(path).toString())
        }
    }
    return names.sort { name -> !name.startsWith('records/') }
}

def publish(part) {
    filesOf(part).each { name -> replace(results().resolve(name)) { path -> part.resolve(name).copyTo(path) } }
    return part
}

// Publishes the plan, the summary, the report and the store. Until now the folder has shown the earlier run, whole.
def conclude(parts) {
    def listing = pipelineInfo('replaceable.txt')
    def earlier = listing.exists() ? listing.readLines() : []
    def replaceable = parts.collectMany { part -> filesOf(part) }.findAll { name -> name ==~ /(tables|figures|inputs\/source)\/.*/ }
    replace(listing) { path -> path.text = (earlier + replaceable).toSet().join('\n') }
    (earlier - replaceable).findAll { name -> !name.contains('..') && !name.startsWith('/') }.each { name -> results().resolve(name).delete() }
    parts.each { part -> publish(part) }
    replace(listing) { path -> path.text = replaceable.join('\n') }
    pipelineInfo('progress.json').delete()
    keptFolder().deleteDir()
}
