-- Copies one run of the store `source`, without what names a person, a machine or another campaign's work.

INSERT INTO history.runs BY NAME
SELECT * REPLACE (
    'nextflow run inputs/source/main.nf --campaign inputs/campaign.yaml -profile ' || profile AS command,
    parse_filename(image) AS image,
    'kept' AS files
)
FROM source.history.runs WHERE run = getvariable('run');

-- The records are written again from the rows below.
INSERT INTO history.artifacts BY NAME
FROM source.history.artifacts WHERE run = getvariable('run') AND NOT prefix(path, 'records/');

-- A task may have worked for other campaigns too. Of the stages that see a whole campaign, only this run's tasks count.
CREATE TEMP TABLE kept_jobs AS
FROM source.history.jobs
WHERE key IN (
    SELECT parse_filename(unnest([data_path, psd_path, posterior_path, measurement_path]), true) FROM history.units
)
OR task_id IN (SELECT task_id FROM history.artifacts WHERE stage IN ('plan', 'summarise', 'report'))
OR task_id IN (SELECT task_id FROM source.history.tasks WHERE stage = 'record' AND run = getvariable('run'));

DELETE FROM kept_jobs WHERE task_id NOT IN (SELECT task_id FROM source.history.tasks);

INSERT INTO history.tasks BY NAME
SELECT * REPLACE (getvariable('hidden') AS host) FROM source.history.tasks SEMI JOIN kept_jobs USING (task_id);

INSERT INTO history.job_files BY NAME
FROM source.history.job_files SEMI JOIN kept_jobs USING (task_id, job)
WHERE path IN (SELECT path FROM history.artifacts)
ORDER BY task_id, job, direction, path;
