-- The twenty estimates that lie furthest from their truth, in standard deviations.
SELECT arm, injection, repeat, parameter, truth, mean, sd, z
FROM estimates WHERE z NOTNULL AND parameter <> 'log_likelihood' ORDER BY abs(z) DESC LIMIT 20;
