-- Lists the run's artifacts. A digest is the one taken when the file was made, so later damage cannot hide.

-- The last word on each file: its maker's or, where that record was lost, its first reader's.
CREATE TEMP TABLE known AS
SELECT DISTINCT ON (path) path, sha256, bytes,
    if(direction = 'output', jobs.stage, NULL) AS stage,
    if(direction = 'output', task_id, NULL) AS task_id,
    if(direction = 'output', job, NULL) AS job
FROM history.job_files
JOIN history.jobs USING (task_id, job)
JOIN history.tasks USING (task_id)
WHERE direction = 'input' OR status <> 'failed'
ORDER BY path, direction = 'output' DESC, status = 'done' DESC,
    if(direction = 'output', -epoch(finished), epoch(finished));

INSERT INTO history.artifacts BY NAME
SELECT getvariable('run') AS run, known.* REPLACE (coalesce(known.stage, used.stage) AS stage)
FROM (
    SELECT DISTINCT
        unnest([data_path, psd_path, posterior_path, measurement_path]) AS path,
        unnest(['inject', 'inject', 'recover', 'residual']) AS stage
    FROM history.units
    WHERE run = getvariable('run') AND selected
) AS used
JOIN known USING (path)
SEMI JOIN read_ndjson(getvariable('present_file'), columns = {path: 'VARCHAR'}) USING (path)
ORDER BY path;

-- The files of the whole campaign are those that RECORD was handed.
INSERT INTO history.artifacts BY NAME
SELECT DISTINCT ON (path) getvariable('run') AS run, path, handed.sha256, handed.bytes, made.task_id, made.job,
    coalesce(made.stage, if(path LIKE 'records/%', 'record', 'input')) AS stage
FROM (FROM history.job_files WHERE task_id = getvariable('record_task')) AS handed
LEFT JOIN (
    SELECT path, sha256, task_id, job, stage, finished
    FROM history.job_files JOIN history.tasks USING (task_id)
    WHERE direction = 'output' AND stage IN ('plan', 'summarise', 'report')
) AS made USING (path, sha256)
ORDER BY path, made.finished DESC;
