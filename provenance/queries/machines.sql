-- The hosts and CPUs that made the posteriors, and their speed.
SELECT host, cpu_model, count(*) AS recoveries, round(median(jobs.cpu_seconds), 1) AS median_cpu_seconds
FROM jobs JOIN tasks USING (task_id)
WHERE jobs.stage = 'recover' AND status = 'done' GROUP BY ALL ORDER BY ALL;
