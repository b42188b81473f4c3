-- Views hold no data, so they are made again after every run and every migration.
-- Each table of `history` that has a `run` column gets a view of its newest run; these are the others.

CREATE OR REPLACE VIEW runs AS FROM history.runs;

CREATE OR REPLACE VIEW reruns AS FROM history.reruns;

-- The newest run's own tasks, and the earlier ones whose work it reused.
CREATE OR REPLACE VIEW tasks AS
FROM history.tasks
WHERE run = (SELECT max(run) FROM history.runs) OR task_id IN (SELECT task_id FROM artifacts);

CREATE OR REPLACE VIEW jobs AS FROM history.jobs SEMI JOIN tasks USING (task_id);

CREATE OR REPLACE VIEW job_files AS FROM history.job_files SEMI JOIN tasks USING (task_id);

-- Posterior samples stay in their Parquet files, and the store does not know where its folder is.
CREATE OR REPLACE MACRO samples_in(folder, units_view := 'units') AS TABLE
SELECT units.arm, units.injection, units.repeat, posterior.* EXCLUDE (filename)
FROM read_parquet(
    folder || '/posteriors/*.parquet', filename = true, union_by_name = true, hive_partitioning = false
) AS posterior
JOIN query_table(units_view) AS units ON units.posterior_path = 'posteriors/' || parse_filename(posterior.filename);
