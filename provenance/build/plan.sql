-- Loads the plan's units, which arrive as one JSON object a line.
CREATE TEMP VIEW planned AS
FROM read_ndjson(getvariable('units_file'), columns = {
    arm: 'VARCHAR', injection: 'INTEGER', repeat: 'INTEGER', selected: 'BOOLEAN', truth: 'MAP(VARCHAR, DOUBLE)',
    seeds: 'STRUCT(purpose VARCHAR, detector VARCHAR, seed BIGINT)[]',
    data_path: 'VARCHAR', psd_path: 'VARCHAR', posterior_path: 'VARCHAR', measurement_path: 'VARCHAR'
});

INSERT INTO history.units BY NAME SELECT getvariable('run') AS run, * EXCLUDE (truth, seeds) FROM planned;

INSERT INTO history.truths BY NAME
SELECT getvariable('run') AS run, arm, injection, repeat,
    unnest(map_keys(truth)) AS parameter, unnest(map_values(truth)) AS value
FROM planned;

INSERT INTO history.seeds BY NAME
SELECT getvariable('run') AS run, arm, injection, repeat, unnest(seeds, recursive := true) FROM planned;
