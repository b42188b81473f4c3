-- Format 1. A released migration is never edited: a change of format is a new file with the next number.
-- Times are UTC. Paths are relative to the results folder. `run` counts the runs into that folder from 1.
CREATE SCHEMA history;

CREATE TABLE history.format (version INTEGER NOT NULL);

CREATE TABLE history.runs (
    run INTEGER NOT NULL,
    campaign VARCHAR,
    name VARCHAR,
    session_id VARCHAR,
    started TIMESTAMP,
    recorded TIMESTAMP,
    command VARCHAR,
    profile VARCHAR,
    container_engine VARCHAR, -- NULL where tasks ran natively
    image VARCHAR,
    image_sha256 VARCHAR,
    commit VARCHAR,
    source_digest VARCHAR,
    lock_digest VARCHAR,
    nextflow_version VARCHAR,
    java_version VARCHAR,
    apptainer_version VARCHAR,
    sample INTEGER, -- the number of recoveries that a sampled rerun kept
    campaign_yaml VARCHAR,
    earlier_store_edited BOOLEAN -- something other than chirpcheck wrote to the store before this run
);

-- The science as declared before the run. `stage` is the first that a setting can affect.
CREATE TABLE history.settings (run INTEGER, arm VARCHAR, stage VARCHAR, key VARCHAR, value VARCHAR);

CREATE TABLE history.units (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER, selected BOOLEAN,
    data_path VARCHAR, psd_path VARCHAR, posterior_path VARCHAR, measurement_path VARCHAR
);

CREATE TABLE history.truths (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER, parameter VARCHAR, value DOUBLE
);

CREATE TABLE history.seeds (
    run INTEGER, purpose VARCHAR, arm VARCHAR, injection INTEGER, repeat INTEGER, detector VARCHAR, seed BIGINT
);

-- The source files that each stage imports.
CREATE TABLE history.sources (run INTEGER, stage VARCHAR, path VARCHAR, sha256 VARCHAR);

CREATE TABLE history.versions (run INTEGER, name VARCHAR, version VARCHAR, build VARCHAR, origin VARCHAR);

-- A task belongs to the run that first recorded it. Later runs may reuse what it made.
CREATE TABLE history.tasks (
    run INTEGER, task_id VARCHAR, stage VARCHAR, command VARCHAR, attempt INTEGER,
    host VARCHAR, cpu_model VARCHAR, cpu_features VARCHAR,
    started TIMESTAMP, finished TIMESTAMP, cpu_seconds DOUBLE, peak_memory_bytes BIGINT
);

CREATE TABLE history.jobs (
    task_id VARCHAR, job INTEGER, stage VARCHAR, key VARCHAR, status VARCHAR, error VARCHAR,
    cpu_seconds DOUBLE, seeds JSON
);

CREATE TABLE history.job_files (
    task_id VARCHAR, job INTEGER, direction VARCHAR, path VARCHAR, sha256 VARCHAR, bytes BIGINT
);

-- Every file that a run made or reused, and the job that made it.
CREATE TABLE history.artifacts (
    run INTEGER, path VARCHAR, sha256 VARCHAR, bytes BIGINT, stage VARCHAR, task_id VARCHAR, job INTEGER
);

CREATE TABLE history.reruns (
    run INTEGER, compared TIMESTAMP, original VARCHAR, original_summary_sha256 VARCHAR,
    outcome VARCHAR, first_stage VARCHAR, options JSON, comparison JSON
);

-- SUMMARISE's tables. These columns are always there; a run adds whatever other columns and tables it wrote.
CREATE TABLE history.recoveries (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER, status VARCHAR, method VARCHAR, ess DOUBLE,
    exact_efficiency DOUBLE, likelihood_calls BIGINT, cpu_seconds DOUBLE, log_bayes_factor DOUBLE,
    log_bayes_factor_error DOUBLE, optimal_snr DOUBLE, data_sha256 VARCHAR, posterior_sha256 VARCHAR
);

CREATE TABLE history.estimates (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER, parameter VARCHAR,
    truth DOUBLE, median DOUBLE, mean DOUBLE, sd DOUBLE, lower90 DOUBLE, upper90 DOUBLE, rank DOUBLE, period DOUBLE
);

CREATE TABLE history.bias (
    run INTEGER, arm VARCHAR, parameter VARCHAR, stratum VARCHAR, n BIGINT, mean DOUBLE, se DOUBLE
);

CREATE TABLE history.contrasts (
    run INTEGER, arm VARCHAR, parameter VARCHAR, stratum VARCHAR, n BIGINT, mean DOUBLE, se DOUBLE
);

CREATE TABLE history.coverage (
    run INTEGER, arm VARCHAR, parameter VARCHAR, stratum VARCHAR, level DOUBLE,
    n BIGINT, covered BIGINT, failed BIGINT, lower DOUBLE, upper DOUBLE
);

CREATE TABLE history.residuals (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER,
    detector VARCHAR, band VARCHAR, statistic VARCHAR, value DOUBLE
);

CREATE TABLE history.verdicts (
    run INTEGER, arm VARCHAR, test VARCHAR, parameter VARCHAR, stratum VARCHAR, verdict VARCHAR, reason VARCHAR
);

CREATE TABLE history.diagnoses (run INTEGER, arm VARCHAR, symptom VARCHAR, cause VARCHAR, follow_up VARCHAR);
