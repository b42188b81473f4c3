// The results folder. publishDir would copy in place and in any order, so a kill could leave half a file
// that the next run takes for a result. Here each file arrives by a rename, after its record, and the store last.

def results() {
    return file(params.outdir.toString(), glob: false)
}

def pipelineInfo(name) {
    return results().resolve('pipeline_info').resolve(name)
}

def progressFile() {
    return pipelineInfo('chirpcheck-progress.json')
}

def rename(source, target) {
    target.parent.mkdirs()
    if (target.scheme == 'file') {
        java.nio.file.Files.move(source, target, java.nio.file.StandardCopyOption.ATOMIC_MOVE)
    }
    else {
        source.moveTo(target)
    }
}

def replace(target, write) {
    def partial = pipelineInfo(".chirpcheck-${UUID.randomUUID()}.partial")
    write.call(partial)
    rename(partial, target)
}

def isLink(path) {
    return path.scheme == 'file' && java.nio.file.Files.isSymbolicLink(path)
}

// Null where nothing has that name.
def digestOf(name) {
    def path = results().resolve(name)
    if (!path.isFile() || !path.canRead()) {
        return path.exists() || isLink(path) ? 'unreadable' : null
    }
    def digest = java.security.MessageDigest.getInstance('SHA-256')
    path.withInputStream { stream -> stream.eachByte(16384) { bytes, count -> digest.update(bytes, 0, count) } }
    return digest.digest().encodeHex().toString()
}

def digestsOf(names) {
    return names.collectEntries { name -> [name, digestOf(name)] }.findAll { _name, digest -> digest }
}

def entriesOf(name) {
    def folder = results().resolve(name)
    return folder.isDirectory() ? folder.list().collect { entry -> "${name}/${entry}".toString() } : []
}

// Only those that are named as we name artifacts and records.
def namesIn(name) {
    return entriesOf(name).findAll { entry -> entry ==~ /records\/[0-9a-f]{32}\.json|(?!records)\w+\/[0-9a-f]{24}\.(parquet|json)/ }
}

def artifactNames() {
    return ['data', 'psds', 'posteriors', 'measurements'].collectMany { name -> namesIn(name) }
}

def namesBelow(name) {
    return entriesOf(name).collectMany { entry ->
        def path = results().resolve(entry)
        path.isDirectory() && !isLink(path) ? namesBelow(entry) : [entry]
    }
}

// Copies files of the results folder into a part that a task can be handed.
def gather(part, names) {
    part.mkdirs()
    names.each { name -> results().resolve(name).copyTo(part.resolve(name)) }
    return part
}

def filesOf(part) {
    def names = []
    part.eachFileRecurse { path ->
        if (path.isFile()) {
            names.add(part.relativize(path).toString())
        }
    }
    return names
}

def publish(parts) {
    def files = parts.collectMany { part -> filesOf(part).collect { name -> [name: name, path: part.resolve(name)] } }
    def last = ['summary.json', 'provenance.duckdb']
    files
        .sort { entry -> entry.name.startsWith('records/') ? -2 : last.indexOf(entry.name) }
        .each { entry -> replace(results().resolve(entry.name)) { path -> entry.path.copyTo(path) } }
}

// For a file that is no longer as we made it. store/database/files.py gives the same name.
def setAside(name) {
    def path = results().resolve(name)
    rename(path, results().resolve("history/altered/${digestOf(name).take(12)}-${path.name}"))
}

def deleteWithEmptyFolders(path) {
    if (path != results() && !(path.isDirectory() && (isLink(path) || path.list())) && path.delete()) {
        deleteWithEmptyFolders(path.parent)
    }
}

// One of RECORD's steps: see store/folder/handover.py.
def carryOut(step) {
    def source = results().resolve(step[1])
    def target = results().resolve(step.last())
    if (step[0] == 'copy') {
        replace(target) { path -> source.withInputStream { stream -> java.nio.file.Files.copy(stream, path) } }
    }
    else if (step[0] == 'move') {
        rename(source, target)
    }
    else {
        deleteWithEmptyFolders(source)
    }
}

// What the last run said of a campaign that grows until its verdict is settled.
def lastGrowth() {
    try {
        def growth = new groovy.json.JsonSlurperClassic().parseText(results().resolve('conclusions.json').getText('UTF-8')).growth
        return growth instanceof Map ? growth : null
    }
    catch (Exception problem) {
        log.debug("No earlier conclusions: ${problem}")
        return null
    }
}
