"""Every kind of LaTeX table, by the name that `chirpcheck plot --table` and its file have."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chirpcheck.artifacts.paths import table_path
from chirpcheck.errors import InputError
from chirpcheck.report import intervals
from chirpcheck.report.choice import Choice, require_known
from chirpcheck.report.content import Content
from chirpcheck.report.digits import places
from chirpcheck.report.latex.markup import formula, spanning, tabular, text
from chirpcheck.report.overlay import case_words, chosen_overlays, label_of, shared_parameters
from chirpcheck.report.samples import Sample, quantiles, read_samples, settle
from chirpcheck.report.symbols import MILLISECONDS, Symbols, with_unit
from chirpcheck.report.tally import recovered

MISSING = "--"
COLUMNS_ACROSS = 6
"""Further arms go in blocks below."""

Cells = Mapping[str, Sequence[str]]
"""One arm's cells for each parameter."""
Columns = list[tuple[str, Cells]]


def _blocks(columns: Columns, labels: Mapping[str, str], headings: Sequence[str]) -> Iterator[list[list[str]]]:
    span = max(len(headings), 1)
    for start in range(0, len(columns), COLUMNS_ACROSS // span):
        block = columns[start : start + COLUMNS_ACROSS // span]
        head = ["", *(spanning(span, label) for label, _ in block)]
        yield [head, ["", *list(headings) * len(block)]] if headings else [head]
        yield [
            [label, *(cell for _, cells in block for cell in cells.get(name, [MISSING] * span))]
            for name, label in labels.items()
        ]


def _symbols(choice: Choice) -> Symbols:
    return Symbols(choice.content.registry, text, formula)


def _label(choice: Choice, name: str) -> str:
    return with_unit(_symbols(choice).symbol(name), _symbols(choice).unit(name))


def _in_milliseconds(choice: Choice, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    is_time = table.parameter.map(_symbols(choice).is_time).astype(bool)
    return table.assign(**{name: table[name].mask(is_time, MILLISECONDS * table[name]) for name in columns})


def _by_parameter(
    choice: Choice, comment: str, columns: Columns, label: Callable[[str], str], headings: Sequence[str] = ()
) -> str:
    names = choice.ordered({name for _, cells in columns for name in cells})
    labels = {name: label(name) for name in names}
    across = min(COLUMNS_ACROSS, len(columns) * max(len(headings), 1))
    return tabular(comment, "l" + "c" * across, _blocks(columns, labels, headings)) if names else ""


def _marked(mathematics: str, row: Any) -> str:
    return rf"{{\boldmath${mathematics}$}}" if getattr(row, "verdict", None) == "fail" else f"${mathematics}$"


def _with_error(value: float, error: float, row: Any) -> str:
    if not math.isfinite(value):
        return MISSING
    has_error = math.isfinite(error) and error > 0
    decimals = places(error if has_error else value)
    return _marked(f"{value:+z.{decimals}f}" + rf" \pm {error:.{decimals}f}" * has_error, row)


def _cells_by_arm(choice: Choice, table: pd.DataFrame, cells: Callable[[Any], list[str]]) -> Columns:
    return [
        (text(choice.arms[arm]), {row.parameter: cells(row) for row in rows.itertuples()})
        for arm, rows in choice.by_arm(table).items()
    ]


def _errors(choice: Choice, *, source: Callable[[Content], pd.DataFrame], what: str) -> str:
    table = _in_milliseconds(choice, source(choice.content).dropna(subset="value"), ["mean", "se"])
    columns = _cells_by_arm(
        choice, table, lambda row: [_with_error(row.mean, row.se, row), _with_error(row.z_mean, row.z_se, row)]
    )
    comment = f"{what}, with its standard error, in the parameter's unit and in posterior widths. Bold fails its test."
    return _by_parameter(choice, comment, columns, partial(_label, choice), ("Mean", r"Mean$/\sigma$"))


def _coverage(choice: Choice) -> str:
    columns = _cells_by_arm(
        choice, intervals.coverage(choice.content), lambda row: [_marked(f"{row.covered}/{row.n}", row)]
    )
    return _by_parameter(
        choice, "How many 90% intervals hold the truth. Bold fails its test.", columns, _symbols(choice).symbol
    )


def _divergences(choice: Choice) -> str:
    def cells(row: Any) -> list[str]:
        pairs = ((row.value, 2), (row.jensen_shannon, 3))
        return [_marked(f"{value:.{decimals}f}", row) if math.isfinite(value) else MISSING for value, decimals in pairs]

    columns = _cells_by_arm(choice, intervals.divergences(choice.content), cells)
    comment = (
        "The median Wasserstein distance and Jensen-Shannon divergence from the reference arm. Bold fails its test."
    )
    return _by_parameter(choice, comment, columns, _symbols(choice).symbol, (r"$W/\sigma$", "JS [nat]"))


def _interval(lower: float, median: float, upper: float, form: str) -> str:
    return f"${median:{form}}^{{+{upper - median:{form}}}}_{{-{median - lower:{form}}}}$"


def _estimate_columns(choice: Choice, samples: Sequence[Sample]) -> Iterator[tuple[str, Cells]]:
    """A column of truths stands before the first arm, and before any whose truths are others."""
    ends = [
        {name: quantiles(each.columns[name], each.weights, 0.05, 0.5, 0.95) for name in each.columns}
        for each in samples
    ]
    forms = {
        name: f"z.{max(places(np.ptp(own[name]) / 2) for own in ends if name in own)}f" for own in ends for name in own
    }
    stated: Cells = {}
    for sample, own in zip(samples, ends, strict=True):
        truths = {name: [f"${sample.truth[name]:{forms[name]}}$"] for name in own if name in sample.truth}
        if any(cell != stated.get(name) for name, cell in truths.items()):
            yield "Truth", (stated := truths)
        cells = {name: [_interval(lower, median, upper, forms[name])] for name, (lower, median, upper) in own.items()}
        yield text(label_of(choice, sample.arm)), cells


def _estimates(choice: Choice) -> str:
    for overlay in chosen_overlays(choice)[:1]:
        samples = read_samples(choice, overlay.arms, [overlay.case], shared_parameters(choice, overlay))
        names, case = {name for sample in samples for name in sample.columns}, case_words(choice.content, overlay.case)
        labels = {name: settle(samples, name, _symbols(choice)).replace("\n", " ") for name in names}
        comment = f"Medians and 90% credible intervals{case and f' for {case}'}."
        return _by_parameter(choice, comment, list(_estimate_columns(choice, samples)), labels.__getitem__)
    return ""


def _arms(choice: Choice) -> str:
    arms = {arm["arm"]: arm for arm in choice.content.summary["arms"]}
    rows = [
        [
            text(label),
            recovered(arms[name]),
            *(arms[name][question] or MISSING for question in ("parameters", "fit")),
        ]
        for name, label in choice.arms.items()
    ]
    head = ["Arm", "Recovered", "Parameters", "Fit to the data"]
    return tabular("Each arm's verdicts. A dash marks a question that was not asked.", "lccc", [[head], rows])


TABLES: dict[str, Callable[[Choice], str]] = {
    "arms": _arms,
    "estimates": _estimates,
    "bias": partial(_errors, source=intervals.bias, what="The mean error"),
    "closure_contrasts": partial(
        _errors,
        source=intervals.closure_contrasts,
        what="The mean difference from closure (in zero noise, the largest)",
    ),
    "contrasts": partial(_errors, source=intervals.contrasts, what="The mean difference from the control"),
    "divergences": _divergences,
    "coverage": _coverage,
}
"""Each gives nothing where the campaign has nothing to show."""


def one_table(name: str, choice: Choice) -> str:
    require_known("LaTeX table", [name], TABLES)
    if name != "estimates":
        choice.require_every_recovery(f"The table {name}")
    if not (source := TABLES[name](choice)):
        raise InputError(f"This campaign has no table {name}{choice.narrowing}", "Its report lists those that it has.")
    return source


def write_tables(content: Content) -> list[str]:
    """Beside the CSV files. Returns the names of those that the campaign has."""
    sources = {name: source for name, table in TABLES.items() if (source := table(Choice.of(content)))}
    for name, source in sources.items():
        table_path(content.root, name).with_suffix(".tex").write_text(source, encoding="utf-8")
    return list(sources)
