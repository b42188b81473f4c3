-- Format 2. An earlier run's own files, which the store lists by their paths at the top, are in history/run-N/.

-- `kept`; `cleaned`, if `chirpcheck clean` removed the files that no kept run uses; or `replaced`, if format 1 let the
-- next run overwrite its report, tables, plan and source.
ALTER TABLE history.runs ADD COLUMN files VARCHAR;
UPDATE history.runs SET files = if(run = (SELECT max(run) FROM history.runs), 'kept', 'replaced');

-- SUMMARISE's new tables and columns, so that a query which names them also runs on earlier runs.
CREATE TABLE IF NOT EXISTS history.divergences (
    run INTEGER, arm VARCHAR, injection INTEGER, repeat INTEGER, parameter VARCHAR, reference VARCHAR,
    jensen_shannon DOUBLE, wasserstein DOUBLE, monte_carlo DOUBLE
);

CREATE TABLE IF NOT EXISTS history.unjudged (
    run INTEGER, arm VARCHAR, question VARCHAR, parameter VARCHAR, reason VARCHAR, blocks BOOLEAN
);

CREATE TABLE IF NOT EXISTS history.arms (run INTEGER, arm VARCHAR);

ALTER TABLE history.arms ADD COLUMN IF NOT EXISTS parameters VARCHAR;
ALTER TABLE history.arms ADD COLUMN IF NOT EXISTS fit VARCHAR;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS question VARCHAR;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS finding VARCHAR;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS widths DOUBLE;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS physical DOUBLE;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS cases BIGINT;
ALTER TABLE history.recoveries ADD COLUMN IF NOT EXISTS missed_mode BOOLEAN;
ALTER TABLE history.recoveries ADD COLUMN IF NOT EXISTS explored_by VARCHAR;
ALTER TABLE history.recoveries ADD COLUMN IF NOT EXISTS drawn_by VARCHAR;
ALTER TABLE history.recoveries ADD COLUMN IF NOT EXISTS engine VARCHAR;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS withheld BOOLEAN;
ALTER TABLE history.verdicts ADD COLUMN IF NOT EXISTS too_few BOOLEAN;
ALTER TABLE history.arms ADD COLUMN IF NOT EXISTS withheld VARCHAR;
