"""What a figure must meet."""

from statistics import NormalDist

from chirpcheck.campaign.model import Tolerance

GROSS_WIDTHS = 3.0


class Criteria(Tolerance):
    """The tolerances, with both error rates shared equally among the looks of a campaign that grows."""

    looks: int = 1

    @property
    def tail(self) -> float:
        """The chance that a figure on its tolerance passes at one look."""
        return 0.05 / self.looks

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.tail)

    @property
    def gross(self) -> float:
        """The widths beyond which one recovery's error is gross."""
        return GROSS_WIDTHS * max(self.bias_sigma, 1)
