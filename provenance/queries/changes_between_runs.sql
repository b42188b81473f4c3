-- The settings, source files and versions that changed from each run to the next.
WITH facts AS (
    SELECT run, 'setting' AS kind, concat_ws(': ', arm, key) AS name, value FROM history.settings
    UNION SELECT run, 'source', path, sha256 FROM history.sources
    UNION SELECT run, 'version', name, version FROM history.versions
)
SELECT run, kind, name, earlier.value AS before, later.value AS after
FROM (FROM facts WHERE run > 1) AS later
FULL JOIN (SELECT * REPLACE (run + 1 AS run) FROM facts) AS earlier USING (run, kind, name)
WHERE run IN (SELECT run FROM runs) AND earlier.value IS DISTINCT FROM later.value
ORDER BY ALL;
