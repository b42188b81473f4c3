"""The tests, and the verdicts that follow from them."""
