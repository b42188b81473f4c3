-- The injected parameters, one row for each recovery: bilby's names, detector frame, GPS times.
PIVOT truths ON parameter USING first(value) ORDER BY arm, injection, repeat;
