// The pipeline's parameters. On the command line they may arrive as text, so each is converted here.

def schema() {
    return readJson(projectDir.resolve('nextflow_schema.json'))
}

def help() {
    def lines = schema().get('properties').collect { name, entry -> "  --${name.padRight(14)} ${entry.description}" }
    return (['Usage: nextflow run chirpcheck --campaign FILE --outdir DIR [-profile NAMES]', ''] + lines).join('\n')
}

// Stops the run for bad input. `chirpcheck run` prints the error from these fields: see runtime/refusal.py.
def refuseWith(fields) {
    def copy = System.getenv('CHIRPCHECK_REFUSAL')
    if (copy) {
        new File(copy).setText(groovy.json.JsonOutput.toJson(fields), 'UTF-8')
    }
    error(fields.message)
}

def refuse(reason, fix = '') {
    refuseWith([reason: reason.toString(), fix: fix.toString(), message: [reason, fix].findAll().join('; ')])
}

def readJson(path) {
    return new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}

def pathParameter(name) {
    return params[name] ? file(params[name].toString(), glob: false) : refuse("--${name} is missing", 'see --help')
}

def countParameter(name) {
    def text = params[name]?.toString()
    if (text != null && !(text ==~ /[1-9][0-9]{0,8}/)) {
        refuse("--${name} must be a whole number above 0, not '${text}'")
    }
    return text?.toInteger()
}

def checkParameters() {
    def unknown = params.keySet() - schema().get('properties').keySet() - ['setup']
    if (unknown) {
        refuse("there is no parameter --${unknown.first()}", "the parameters are ${schema().get('properties').keySet().join(', ')}")
    }
    ['batch_size', 'recovery_cpus', 'workers', 'sample', 'unit_minutes'].each { name -> countParameter(name) }
    ['account', 'account_user'].each { name ->
        if (params[name] && !(params[name].toString() ==~ /[\w.@+-]+/)) {
            refuse("--${name} may hold only letters, digits and . _ @ + -")
        }
    }
    if ('igwn' in workflow.profile.tokenize(',') && !params.account) {
        refuse('the IGWN pools take no job without an accounting tag', 'give yours as --account')
    }
    if (!pathParameter('campaign').isFile()) {
        refuse("there is no campaign file ${params.campaign}")
    }
}
