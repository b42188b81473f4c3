-- The arms that analysed the very same strain.
SELECT injection, repeat, data_sha256, string_agg(arm, ', ' ORDER BY arm) AS arms
FROM recoveries WHERE data_sha256 NOTNULL GROUP BY ALL ORDER BY ALL;
