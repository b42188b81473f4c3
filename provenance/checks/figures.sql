-- The bias, contrasts and coverage of whole arms that the estimates do not give. This shares no code with SUMMARISE.
CREATE OR REPLACE TEMP MACRO shorter_way(angle, period) AS coalesce(fmod(angle + period / 2, period) - period / 2, angle);
CREATE OR REPLACE TEMP MACRO agree(a, b) AS coalesce(abs(a - b) <= 1e-6 * abs(a) + 1e-9, false);

SELECT concat_ws('/', 'bias', arm, parameter) AS address, 'mean' AS figure, 'the estimates' AS source
FROM (FROM bias WHERE stratum = 'all') AS reported
LEFT JOIN (
    SELECT arm, parameter, count(mean - truth) AS n, avg(shorter_way(mean - truth, period)) AS mean
    FROM estimates GROUP BY ALL
) AS again USING (arm, parameter)
WHERE reported.n <> again.n OR NOT agree(reported.mean, again.mean)

UNION ALL
SELECT concat_ws('/', 'contrasts', arm, parameter), 'mean', 'the estimates'
FROM (FROM contrasts WHERE stratum = 'all') AS reported
LEFT JOIN (
    SELECT changed.arm, parameter, count(*) AS n,
        avg(shorter_way(changed.mean - control.mean - coalesce(changed.truth - control.truth, 0), changed.period)) AS mean
    FROM estimates AS changed JOIN (FROM estimates WHERE arm = 'control') AS control USING (injection, repeat, parameter)
    GROUP BY ALL
) AS again USING (arm, parameter)
WHERE reported.n <> again.n OR NOT agree(reported.mean, again.mean)

UNION ALL
SELECT concat_ws('/', 'coverage', arm, parameter, level), 'covered', 'the estimates'
FROM (FROM coverage WHERE stratum = 'all') JOIN estimates USING (arm, parameter)
GROUP BY arm, parameter, level, covered
HAVING covered <> count(*) FILTER (abs(2 * rank - 1) <= level)

ORDER BY address;
