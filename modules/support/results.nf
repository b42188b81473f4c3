// The results folder. publishDir would copy in place and in any order, so a kill could leave half a file
// that the next run takes for a result. Here each file arrives by a rename, after its record, and the store last.

def results() {
    return file(params.outdir.toString(), glob: false)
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

def namesIn(name) {
    def folder = results().resolve(name)
    return folder.exists() ? folder.list().findAll { entry -> !entry.startsWith('.') }.collect { entry -> "${name}/${entry}".toString() } : []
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
    return names.sort { name -> !name.startsWith('records/') }
}

def publish(part) {
    filesOf(part).each { name -> replace(results().resolve(name)) { path -> part.resolve(name).copyTo(path) } }
    return part
}
