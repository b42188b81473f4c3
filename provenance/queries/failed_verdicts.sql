-- Every verdict that failed, with its reason.
SELECT * FROM verdicts WHERE verdict = 'fail' ORDER BY arm, test, parameter, stratum;
