-- Every run into this folder: how many posteriors it made, and how many it reused.
SELECT runs.run, runs.started, source_digest, lock_digest,
    count(*) FILTER (tasks.run = runs.run) AS made, count(*) FILTER (tasks.run < runs.run) AS reused
FROM runs
LEFT JOIN history.artifacts ON artifacts.run = runs.run AND artifacts.stage = 'recover'
LEFT JOIN history.tasks USING (task_id)
GROUP BY ALL ORDER BY runs.run;
