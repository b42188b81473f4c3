-- The verdicts that the tables and their own p-values do not give. It follows figures.sql, and uses its `agree`.
WITH figures AS (
    SELECT 'bias' AS test, arm, parameter, stratum, z_mean AS tabled, z_se AS tabled_se FROM bias
    UNION ALL SELECT 'contrast', arm, parameter, stratum, z_mean, z_se FROM closure_contrasts
    UNION ALL SELECT 'coverage', arm, parameter, stratum, covered / (n - failed) - level, NULL FROM coverage
    WHERE level = 0.9
),
truths AS (
    SELECT arm, test, parameter, bool_and(verdict = 'pass') AS each_truth_passes FROM verdicts
    WHERE starts_with(stratum, 'injection=') GROUP BY ALL
),
judged AS (
    SELECT concat_ws('/', 'verdicts', arm, test, parameter, nullif(stratum, 'all')) AS address, CASE
        -- A verdict that is withheld has no estimate.
        WHEN estimate NOTNULL AND tabled NOTNULL AND NOT agree(estimate, tabled) THEN 'estimate'
        WHEN estimate NOTNULL AND tabled_se NOTNULL AND NOT agree(se, tabled_se) THEN 'se'
        WHEN p_adjusted < p_value * (1 - 1e-9) THEN 'p_adjusted'
        WHEN (verdict = 'fail') <> (p_adjusted <= false_alarm) THEN 'verdict'
        -- No 90% interval of a mean is narrower than the normal one. An arm also passes where each of its truths does.
        WHEN verdict = 'pass' AND abs(estimate) + 1.644 * coalesce(tabled_se, 0) > tolerance + 1e-9
            AND NOT (stratum = 'all' AND coalesce(each_truth_passes, false)) THEN 'verdict'
    END AS figure
    FROM verdicts LEFT JOIN figures USING (test, arm, parameter, stratum) LEFT JOIN truths USING (arm, test, parameter),
        (SELECT value::DOUBLE AS false_alarm FROM settings WHERE key = 'campaign.tolerance.false_alarm')
)
SELECT address, figure, 'the figures' AS source FROM judged WHERE figure NOTNULL ORDER BY address;
