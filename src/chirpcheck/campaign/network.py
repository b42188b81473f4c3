"""A campaign's detectors, each as one interferometer with a known place."""

from collections.abc import Callable
from pathlib import Path

from chirpcheck.campaign.model import Campaign
from chirpcheck.campaign.settings import Detector, Keys
from chirpcheck.campaign.site_file import read_site
from chirpcheck.campaign.source import Source
from chirpcheck.physics.detectors import DETECTORS, MAX_DETECTORS, TRIANGLES
from chirpcheck.physics.settings import Geometry
from chirpcheck.spelling import nearest


def with_interferometers(campaign: Campaign, source: Source, find: Callable[[str, Keys], Path]) -> Campaign:
    """Sites' files are read, and a triangle becomes three detectors with its settings."""
    detectors: dict[str, Detector] = {}
    for name, detector in campaign.detectors.items():
        if isinstance(detector.site, str):
            with source.at(keys := ("detectors", name, "site")):
                detector = detector.model_copy(update={"site": read_site(find(detector.site, keys))})
        _check(name, detector, campaign, source)
        for each, settings in _interferometers(name, detector).items():
            if detectors.setdefault(each, settings) is not settings:
                raise source.error(
                    ("detectors", name), f"{each} is also a corner of a triangle", "rename one of the two"
                )
    if len(detectors) > MAX_DETECTORS:
        raise source.error(["detectors"], f"over the limit of {MAX_DETECTORS} interferometers", "use fewer")
    return campaign.model_copy(update={"detectors": detectors})


def _check(name: str, detector: Detector, campaign: Campaign, source: Source) -> None:
    known, segment = (*DETECTORS, *TRIANGLES), campaign.segment
    if detector.site is None and name not in known:
        meant = nearest(name, known)
        fix = f"did you mean {meant}? Or give its site" if meant else f"give its site, or use one of {', '.join(known)}"
        raise source.error(("detectors", name), "unknown detector", fix)
    for key, value in (("f_low", detector.f_low), ("f_high", detector.f_high)):
        if value is not None and not segment.f_low <= value <= segment.f_high:
            raise source.error(
                ("detectors", name, key),
                f"it lies outside the segment's band of {segment.f_low:g} to {segment.f_high:g} Hz",
                "make the segment's band wide enough for every detector",
            )


def _interferometers(name: str, detector: Detector) -> dict[str, Detector]:
    site = detector.site
    if site is None and name in TRIANGLES:
        return {f"{name}{corner}": detector for corner in (1, 2, 3)}
    if isinstance(site, Geometry) and site.shape == "triangle" and site.corner is None:
        sites = {f"{name}{corner}": site.model_copy(update={"corner": corner}) for corner in (1, 2, 3)}
        return {each: detector.model_copy(update={"site": place}) for each, place in sites.items()}
    return {name: detector}
