"""Parameters as a campaign file states them."""

from typing import Annotated

from chirpcheck.physics.parameters import NEAR_ALIASES, Use, names_for
from chirpcheck.settings import one_of

ParameterName = Annotated[str, one_of(names_for(Use.POINT), "parameter", NEAR_ALIASES)]
Parameters = dict[ParameterName, float]
