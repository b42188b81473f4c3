// What RECORD needs beyond the results: the earlier store, and the facts that only Nextflow knows.

include { gather ; results } from './results'

def history() {
    def part = gather('history', ['provenance.duckdb'].findAll { name -> results().resolve(name).exists() })
    def engine = workflow.containerEngine ?: null
    def ownImage = engine == 'apptainer' && workflow.container == params.setup.image
    def facts = [
        name: workflow.runName,
        session_id: workflow.sessionId.toString(),
        started: workflow.start.toString(),
        command: workflow.commandLine,
        profile: workflow.profile,
        container_engine: engine,
        image: engine ? workflow.container.toString() : null,
        image_sha256: ownImage ? params.setup.image_sha256 : null,
        commit: params.commit?.toString() ?: workflow.commitId,
        nextflow_version: nextflow.version.toString(),
        java_version: System.getProperty('java.version'),
        apptainer_version: engine == 'apptainer' ? params.setup.apptainer_version : null,
    ]
    part.resolve('run.json').text = groovy.json.JsonOutput.toJson(facts)
    return part
}
