-- Each setting in which an arm departs from the control.
SELECT changed.arm, key, control.value AS control, changed.value
FROM settings AS changed LEFT JOIN (FROM settings WHERE arm = 'control') AS control USING (key)
WHERE changed.arm <> 'control' AND changed.value IS DISTINCT FROM control.value AND changed.stage <> 'report'
ORDER BY ALL;
