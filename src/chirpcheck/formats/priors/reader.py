"""bilby prior files, and a campaign's changes to them."""

import ast
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bilby
import numpy as np
from bilby.core import prior as distributions

from chirpcheck.campaign.settings import Prior
from chirpcheck.errors import InputError
from chirpcheck.formats.foreign import BILBY_PRIOR, refuse_foreign
from chirpcheck.formats.names import unknown_parameter
from chirpcheck.formats.priors.constraints import ConstrainedQuantities
from chirpcheck.formats.priors.coordinates import in_sampled_coordinates
from chirpcheck.formats.priors.expressions import Evaluator, ExpressionError, parse
from chirpcheck.formats.text import read_text, shorten
from chirpcheck.physics.parameters import (
    MASS_SCALES,
    MASSES,
    TIDES,
    TRUE_DISTANCES,
    Use,
    names_for,
    range_problem,
    spin_names,
)
from chirpcheck.physics.priors import unordered_masses
from chirpcheck.physics.sky_frame import SkyFrame

LIMIT_MB = 1
PARAMETERS = names_for(Use.PRIOR)
CONSTRAINABLE = names_for(Use.CONSTRAINT)
ELSEWHERE = {
    "recalib_": "Calibration priors come from the envelope: remove it, and set recover.calibration to marginalised.",
    "time_jitter": "Remove it: it belongs to bilby's time marginalisation.",
    "delta_phase": "Give the prior on phase.",
}
# Each group describes one thing, and may hold this many parameters.
FREEDOMS = (
    (MASSES, 2),
    (("mass_ratio", "symmetric_mass_ratio"), 1),
    (TRUE_DISTANCES, 1),
    (TIDES, 2),
    (("theta_jn", "cos_theta_jn", "iota", "cos_iota"), 1),
    *(((name, f"{name}_source"), 1) for name in MASS_SCALES),
    *(((f"chi_{body}", f"tilt_{body}", f"cos_tilt_{body}"), 1) for body in "12"),
    *(((f"a_{body}", f"chi_{body}_in_plane"), 1) for body in "12"),
)


@dataclass(frozen=True)
class Entry:
    where: str
    name: str
    expression: ast.expr


def _entries(text: str, source: str, has_lines: bool = True) -> Iterator[Entry]:
    def where(line: int | None) -> str:
        return f"{source}, line {line}" if has_lines and line else source

    form = "Write each prior as in bilby: name = Uniform(minimum=0, maximum=1), or name = 0.5."
    try:
        statements = parse(text)
    except SyntaxError as error:
        if re.search(r"\d,\d", error.text or ""):
            form = "Write numbers with a decimal point and no thousands separator: a comma ends an argument."
        raise InputError(f"{where(error.lineno)}: {error.msg} in {shorten((error.text or '').strip())}", form) from None
    except (RecursionError, MemoryError):
        raise InputError(f"{source}: an expression is too long or nested too deeply", "Simplify it.") from None
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Tuple(elts=[value]) | value):
                yield Entry(where(statement.lineno), name, value)
            case _:
                raise InputError(f"{where(statement.lineno)}: this is not a prior", form)


def _build(entry: Entry, cosmology: str, joint: dict[str, Any]) -> Any:
    try:
        with np.errstate(all="ignore"):
            value = Evaluator(entry.name, cosmology, joint).value(entry.expression)
        if isinstance(value, int | float) and not isinstance(value, bool):
            value = distributions.DeltaFunction(float(value), name=entry.name)
        if not isinstance(value, distributions.Prior | distributions.BaseJointPriorDist):
            raise ExpressionError("this is neither a prior nor one number", "Use a decimal point, and no quotes.")
    except ExpressionError as error:
        raise InputError(f"{entry.where}: {entry.name}: {error.reason}", error.fix) from None
    except Exception as error:  # bilby's classes refuse bad arguments with whichever exception comes first
        raise InputError(
            f"{entry.where}: {entry.name}: bilby cannot make this prior: {str(error).rstrip('.')}",
            "Check its arguments.",
        ) from error
    return value


def _problem(name: str, prior: Any, known: Collection[str]) -> tuple[str, str] | None:
    """The reason and the fix."""
    if isinstance(prior, distributions.Constraint):
        reason, fix = unknown_parameter(name, CONSTRAINABLE)
        return None if name in CONSTRAINABLE else (f"a Constraint on an {reason}", fix)
    if name not in known:
        advice = [text for start, text in ELSEWHERE.items() if name.startswith(start)]
        if name in CONSTRAINABLE:
            advice = ["It can be bounded with a Constraint, beside priors on the spins."]
        return (f"{name} cannot be sampled", advice[0]) if advice else unknown_parameter(name, known)
    if isinstance(prior, distributions.DeltaFunction) and not math.isfinite(prior.peak):
        return f"{name} is {prior.peak}", "Give a finite number."
    if isinstance(prior, distributions.Uniform) and not math.isfinite(prior.maximum - prior.minimum):
        return f"{name} is uniform over a range with no end", "Give finite bounds."
    problems = (range_problem(name, bound) for bound in (prior.minimum, prior.maximum) if not math.isinf(bound))
    return next(filter(None, problems), None)


def _priors(entries: list[Entry], cosmology: str, own: Collection[str] = ()) -> dict[str, Any]:
    priors: dict[str, Any] = {}
    joint: dict[str, Any] = {}
    for entry in entries:
        prior = _build(entry, cosmology, joint)
        if isinstance(prior, distributions.BaseJointPriorDist):
            joint[entry.name] = prior
        elif problem := _problem(entry.name, prior, (*PARAMETERS, *own)):
            raise InputError(f"{entry.where}: {problem[0]}", problem[1])
        else:
            priors[entry.name] = prior
    return priors


def _file_entries(path: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    text = read_text(path, LIMIT_MB)
    refuse_foreign(path, text, BILBY_PRIOR)
    for entry in _entries(text, str(path)):
        earlier = entries.setdefault(entry.name, entry)
        if earlier is not entry and ast.dump(earlier.expression) != ast.dump(entry.expression):
            raise InputError(f"{entry.where}: {entry.name} already has another prior", "Keep one of the two lines.")
    if not entries:
        raise InputError(f"{path}: holds comments only", "Give one line for each parameter.")
    return list(entries.values())


def _change_entry(name: str, value: str | float) -> Entry:
    source = f"the change to the prior on {shorten(name)}"
    if not name.isidentifier():
        reason, fix = unknown_parameter(name, PARAMETERS)
        raise InputError(f"{source}: {reason}", fix)
    entry, *others = _entries(f"{name} = {value}", source, has_lines=False)
    if others:
        raise InputError(f"{source}: holds more than one line", "Give each parameter its own key.")
    return entry


def _refuse_redundancy(priors: dict[str, Any], source: str) -> None:
    """bilby would sample them all and use some."""
    for group, freedoms in FREEDOMS:
        given = [name for name in group if name in priors and not isinstance(priors[name], distributions.Constraint)]
        if len(given) > freedoms:
            raise InputError(
                f"{source}: {', '.join(given)} all have priors, but only {freedoms} of them can be free or fixed",
                "Remove the others, or make them a Constraint.",
            )


def _as_prior_dict(priors: dict[str, Any], source: str, cosmology: str, frame: SkyFrame) -> bilby.core.prior.PriorDict:
    constrained = frozenset(name for name, prior in priors.items() if isinstance(prior, distributions.Constraint))
    fixed = {name: prior.peak for name, prior in priors.items() if isinstance(prior, distributions.DeltaFunction)}
    needed = {name for prior in priors.values() for name in getattr(prior, "required_variables", ())}
    if missing := sorted(needed - (priors.keys() - constrained)):
        raise InputError(f"{source}: a conditional prior depends on {missing[0]}, which has no prior", "Give it one.")
    for name in needed & fixed.keys():  # bilby looks there for a condition's value, and never sets it for a fixed one
        priors[name].least_recently_sampled = fixed[name]
    # The conditional kind works one sample at a time, so it is used only where it must be.
    is_joint = any(isinstance(prior, distributions.JointPrior) for prior in priors.values())
    kind = distributions.ConditionalPriorDict if needed or is_joint else distributions.PriorDict
    return kind(priors, conversion_function=ConstrainedQuantities(constrained, fixed, cosmology, frame))


def read_prior(path: Path, cosmology: str = "Planck15") -> bilby.core.prior.PriorDict:
    """The file as it stands, with no default added."""
    priors = _priors(_file_entries(path), cosmology)
    _refuse_redundancy(priors, str(path))
    return _as_prior_dict(priors, str(path), cosmology, SkyFrame(0.0))


def load_prior(prior: Prior, inputs: Path, trigger_time: float, cosmology: str) -> bilby.core.prior.PriorDict:
    """The file's priors under the campaign's changes, with `geocent_time` in GPS seconds."""
    source = str(inputs / prior.file) if prior.file else "the campaign's prior"
    entries = {entry.name: entry for entry in _file_entries(inputs / prior.file)} if prior.file else {}
    entries |= {name: _change_entry(name, value) for name, value in prior.changes.items()}
    priors = _priors(list(entries.values()), cosmology, prior.parameters)
    _refuse_redundancy(priors, source)
    frame = SkyFrame(trigger_time, prior.reference_frame)
    try:
        priors = in_sampled_coordinates(priors, frame)
    except InputError as error:
        raise InputError(f"{source}: {error.reason}", error.fix) from None
    result = _as_prior_dict(priors, source, cosmology, frame)
    if unordered_masses(result):
        _require_alike_bodies(priors, source)
    return result


def _require_alike_bodies(priors: dict[str, Any], source: str) -> None:
    """Only then may the masses be put in order by themselves."""

    def shape(name: str) -> Any:
        prior = priors.get(name)
        if prior is None or isinstance(prior, distributions.Constraint):
            return prior and (prior.minimum, prior.maximum)
        return np.ravel(prior.rescale(np.linspace(0.05, 0.95, 7))).tolist()

    bounded = [
        name
        for name in ("mass_ratio", "mass_1_source", "mass_2_source")
        if isinstance(priors.get(name), distributions.Constraint)
    ]
    pairs = zip(
        (*spin_names("1"), "lambda_1", "dquad_mon_1"), (*spin_names("2"), "lambda_2", "dquad_mon_2"), strict=True
    )
    unlike = [name for name, other in pairs if shape(name) != shape(other)]
    if culprits := unlike + bounded:
        raise InputError(
            f"{source}: mass_2 can exceed mass_1, and the prior on {culprits[0]} tells the two bodies apart",
            "Say which is the heavier: add mass_ratio = Constraint(minimum=0.05, maximum=1).",
        )
