-- The recoveries that failed or were flagged, and why.
SELECT arm, injection, repeat, status, reason, ess, exact_efficiency
FROM recoveries WHERE status IN ('failed', 'flagged') ORDER BY status, arm, injection, repeat;
