"""What a user means by the THING of `chirpcheck why`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path

from chirpcheck.errors import InputError
from chirpcheck.store.database.connection import Connection, Row, column, rows
from chirpcheck.store.database.quoting import identifier, literal

# The columns that pick a row of a table, in the order in which an address gives them.
KEYS = (
    *("arm", "comparison", "injection", "repeat", "test", "parameter", "level"),
    *("model", "kind", "snr_lower", "threshold"),
    *("detector", "band", "statistic", "axis", "against", "code", "stratum"),
)
NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[+-]?\d{1,2})?", re.IGNORECASE | re.ASCII)
RECOVERY = re.compile(r"(.+?)/(\d{1,9})(?:/(\d{1,9}))?", re.ASCII | re.DOTALL)
DIGEST = re.compile(r"[0-9a-f]{8,64}")
MOST_ROWS = 20
FORMS = (
    "Give a file (posteriors/KEY.parquet), its SHA-256, a recovery (ARM/INJECTION/REPEAT), "
    "a row of a table (bias/ARM/PARAMETER), or a number as it was reported (0.123)."
)


@dataclass(frozen=True)
class File:
    artifact: Row


@dataclass(frozen=True)
class Unit:
    unit: Row


@dataclass(frozen=True)
class Figure:
    table: str
    row: Row

    @property
    def address(self) -> str:
        return "/".join(
            [self.table, *(str(self.row[key] if self.row[key] is not None else "") for key in KEYS if key in self.row)]
        )


def resolve(store: Connection, folder: Path, thing: str) -> File | Unit | Figure:
    thing = thing.strip()
    arms = column(store, "SELECT DISTINCT arm FROM settings WHERE arm IS NOT NULL ORDER BY arm")
    if (match := RECOVERY.fullmatch(thing)) and match[1] in arms:
        return _unit(store, match[1], int(match[2]), int(match[3] or 0))
    tables = _tables(store)
    table, _, rest = thing.partition("/")
    if table in tables:
        return _only(thing, _addressed(store, table, tables[table], rest, arms))
    if found := _file(store, folder, thing):
        return found
    if NUMBER.fullmatch(number := thing.replace("\N{MINUS SIGN}", "-")):
        return _only(thing, _holding(store, tables, Decimal(number)))
    near = get_close_matches(table[:200], [*arms, *tables], n=1)
    hint = f" Did you mean {near[0]}/...?" if near else ""
    raise InputError(f"The store knows nothing called {thing!r}.{hint}\n{FORMS}\nThe arms are: {', '.join(arms)}.")


def _tables(store: Connection) -> dict[str, dict[str, str]]:
    """The columns and types of each table of reported numbers."""
    found: dict[str, dict[str, str]] = {}
    for table, name, kind in store.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns() "
        "WHERE database_name = current_database() AND schema_name = 'history' AND table_name IN "
        "(SELECT parse_filename(path, true) FROM artifacts WHERE stage = 'summarise' AND path LIKE 'tables/%')"
    ).fetchall():
        found.setdefault(table, {})[name] = kind
    return found


def _unit(store: Connection, arm: str, injection: int, repeat: int) -> Unit:
    of_arm = f"FROM units WHERE arm = {literal(arm)}"
    if found := rows(store, f"{of_arm} AND injection = {injection} AND repeat = {repeat}"):
        return Unit(found[0])
    [last] = rows(store, f"SELECT max(injection) AS injection, max(repeat) AS repeat {of_arm}")
    raise InputError(
        f"Arm {arm} has no recovery {injection}/{repeat}",
        f"Its last injection is {last['injection']} and its last repeat {last['repeat']}; both count from 0.",
    )


def _file(store: Connection, folder: Path, thing: str) -> File | None:
    path = Path(thing)
    inside = path.absolute().parent.resolve() / path.name if len(thing) < 250 else path
    names = {path.as_posix()}
    if inside.is_relative_to(folder.resolve()):
        names.add(inside.relative_to(folder.resolve()).as_posix())
    conditions = [" OR ".join(f"path = {literal(name)}" for name in names)]
    if DIGEST.fullmatch(thing.lower()):
        conditions.append(f"prefix(sha256, {literal(thing.lower())}) OR contains(path, {literal('/' + thing.lower())})")
    else:
        conditions.append(f"suffix(path, {literal('/' + path.as_posix())})")
    for condition in conditions:
        query = f"SELECT DISTINCT ON (path) * FROM history.artifacts WHERE {condition} ORDER BY path, run DESC"
        found = rows(store, f"{query} LIMIT {MOST_ROWS}")
        if len({entry["sha256"] for entry in found}) > 1:
            raise InputError("\n  ".join([f"{thing} fits several files:", *(entry["path"] for entry in found)]))
        if found:
            return File(found[0])
    return None


def _addressed(store: Connection, table: str, columns: dict[str, str], rest: str, arms: list[str]) -> list[Figure]:
    keys = [key for key in KEYS if key in columns]
    # An arm's name may hold a slash.
    arm = max((name for name in arms if f"{rest}/".startswith(f"{name}/")), key=len, default=rest.partition("/")[0])
    words = [arm, *rest.removeprefix(arm).split("/")[1:]] if rest else []
    given = dict(zip(keys, words, strict=False))
    conditions = ["true", *(_equals(key, columns[key], word) for key, word in given.items())]
    if "stratum" in keys and "stratum" not in given:
        conditions.append("stratum = 'all'")
    found = rows(store, f"FROM {identifier(table)} WHERE {' AND '.join(conditions)} LIMIT {MOST_ROWS + 1}")
    if not found or len(words) > len(keys):
        form = "/".join([table, *map(str.upper, keys)])
        raise InputError(f"{table} has no row {rest!r}", f"Its rows are named {form}; the arms are {', '.join(arms)}.")
    return [Figure(table, row) for row in found]


def _equals(key: str, kind: str, word: str) -> str:
    if kind == "VARCHAR":
        return f"coalesce({identifier(key)}, '') = {literal(word)}"
    return f"{identifier(key)} IS NOT DISTINCT FROM try_cast({literal(word)} AS DOUBLE)"


def _holding(store: Connection, tables: dict[str, dict[str, str]], number: Decimal) -> list[Figure]:
    """The rows with a figure that rounds to `number`, at the digits that it was given with."""
    half_step = Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)
    between = f"BETWEEN {float(number - half_step)!r}::DOUBLE AND {float(number + half_step)!r}::DOUBLE"
    found: list[Figure] = []
    for table, columns in sorted(tables.items()):
        figures = [identifier(name) for name, kind in columns.items() if kind == "DOUBLE" and name not in KEYS]
        if figures and len(found) <= MOST_ROWS:
            condition = " OR ".join(f"{name} {between}" for name in figures)
            matches = rows(store, f"FROM {identifier(table)} WHERE {condition} LIMIT {MOST_ROWS + 1}")
            found += [Figure(table, row) for row in matches]
    if not found:
        raise InputError(f"No figure of the newest run rounds to {number}", "Give a percentage as a fraction.")
    return found


def _only(thing: str, figures: list[Figure]) -> Figure:
    addresses = list(dict.fromkeys(figure.address for figure in figures))
    if len(addresses) > 1:
        shown = [*addresses[:MOST_ROWS], *(["..."] if len(figures) > MOST_ROWS else [])]
        raise InputError("\n  ".join([f"{thing} fits several rows. Ask for one of:", *shown]))
    return figures[0]
