-- How often each 90% interval held the truth, beside the interval's width.
SELECT arm, parameter, n, covered, failed, lower, upper, width
FROM coverage WHERE level = 0.9 AND stratum = 'all' ORDER BY arm, parameter;
