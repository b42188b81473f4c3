-- The twenty largest paired shifts from the control, in the control's standard deviations.
SELECT arm, parameter, n, mean, se, z_mean, z_se
FROM contrasts WHERE stratum = 'all' AND z_mean NOTNULL ORDER BY abs(z_mean) DESC LIMIT 20;
