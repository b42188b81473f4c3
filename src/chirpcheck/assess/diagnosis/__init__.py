"""From failed verdicts to suspected causes, and the campaigns that test them."""
