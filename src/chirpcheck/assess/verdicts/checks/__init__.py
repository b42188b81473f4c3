"""The tests behind the verdicts. Each gives one row for each parameter and stratum, and decides nothing yet.

`p_value` is for the claim that the figure lies within its tolerance, and `inside` says that its 90% interval does.
"""
