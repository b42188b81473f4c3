"""Pydantic's complaints, put as the line and the fix."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from chirpcheck.campaign.model import Campaign, Comparison, Steps
from chirpcheck.campaign.parameters import OwnParameter
from chirpcheck.campaign.settings import Keys
from chirpcheck.campaign.source import Source
from chirpcheck.errors import InputError
from chirpcheck.spelling import suggestion

SHOWN = 8
EXPECTED = {
    "model_type": "keys and values, such as {key: value}",
    "dict_type": "keys and values, such as {key: value}",
    "tuple_type": "a list, such as [a, b]",
    "float_parsing": "a plain number, with a decimal point and no unit",
    "float_type": "a number",
    "int_parsing": "a whole number, with no separators",
    "int_from_float": "a whole number",
    "int_type": "a whole number",
    "string_type": "text",
}


def explained(error: ValidationError, source: Source, under: Keys = ()) -> InputError:
    details = error.errors(include_url=False)
    # A misspelt key also makes its right spelling missing, and a bad item makes its list too short.
    causes = [detail for detail in details if detail["type"] not in ("missing", "too_short")] or details
    messages = {str(source.error((*under, *detail["loc"]), _problem(detail))): None for detail in causes[:SHOWN]}
    more = [f"... and {len(causes) - SHOWN} more"] if len(causes) > SHOWN else []
    return InputError("\n".join([*messages, *more]))


def _problem(detail: ErrorDetails) -> str:
    kind, keys = detail["type"], detail["loc"]
    found = "nothing" if detail["input"] is None else repr(detail["input"])[:60]
    if kind == "extra_forbidden":
        if ":" in str(keys[-1]):
            return "unknown key; put a space after the colon"
        if str(keys[-1]).isdigit():
            return "unknown key; a comma ends a value, so write numbers with a decimal point and no separators"
        return f"unknown key; {suggestion(str(keys[-1]), _model_at(keys[:-1]).model_fields)}"
    if kind == "missing":
        return f"{keys[-1]} is missing; add it" if isinstance(keys[-1], str) else "the list is too short; complete it"
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
        return f"{found} is not known; {suggestion(str(detail['input']), choices)}"
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind in EXPECTED:
        return f"found {found}; write {EXPECTED[kind]}"
    return f"found {found}; {detail['msg'].replace('Input', 'it', 1)}"


def _model_at(keys: Keys) -> type[BaseModel]:
    if keys[:1] == ("ladders",) or keys[:2] == ("injections", "grid"):
        return Steps
    if keys[:1] in (("parameters",), ("compare",)):  # the user's own names may look like fields
        return OwnParameter if keys[0] == "parameters" else Comparison
    if keys[:1] == ("factors",):
        keys = ("factors", *keys[3:])  # the user's own names may look like fields
    model: type[BaseModel] = Campaign
    for key in keys:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[str(key)].annotation), model)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
