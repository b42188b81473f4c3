-- CPU time and peak memory of each stage.
SELECT stage, count(*) AS tasks, max(attempt) AS most_attempts,
    round(sum(cpu_seconds), 1) AS cpu_seconds, round(max(peak_memory_bytes) / 1e6) AS peak_mb
FROM tasks GROUP BY stage ORDER BY min(started);
