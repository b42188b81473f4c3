-- Chirp mass straight from the weighted samples, with each posterior's effective sample size.
SELECT arm, injection, repeat, weighted_avg(chirp_mass, weight) AS chirp_mass, 1 / sum(weight * weight) AS ess
FROM samples GROUP BY ALL ORDER BY ALL;
