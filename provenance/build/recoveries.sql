-- SUMMARISE's tables hold no clock time and no digest; those come from the records.
UPDATE history.recoveries
SET cpu_seconds = made.cpu_seconds, data_sha256 = made.data_sha256, posterior_sha256 = made.posterior_sha256
FROM (
    SELECT run, arm, injection, repeat,
        attempt.cpu_seconds, data.sha256 AS data_sha256, posterior.sha256 AS posterior_sha256
    FROM (FROM history.units WHERE run = getvariable('run')) AS units
    LEFT JOIN (SELECT run, path AS data_path, sha256 FROM history.artifacts) AS data USING (run, data_path)
    LEFT JOIN (SELECT run, path AS posterior_path, sha256 FROM history.artifacts) AS posterior
        USING (run, posterior_path)
    LEFT JOIN (
        SELECT key, arg_max(jobs.cpu_seconds, finished) AS cpu_seconds
        FROM history.jobs JOIN history.tasks USING (task_id)
        WHERE jobs.stage = 'recover' AND status <> 'skipped'
        GROUP BY key
    ) AS attempt ON attempt.key = parse_filename(units.posterior_path, true)
) AS made
WHERE (recoveries.run, recoveries.arm, recoveries.injection, recoveries.repeat)
    = (made.run, made.arm, made.injection, made.repeat);
