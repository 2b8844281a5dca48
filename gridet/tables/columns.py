"""Which column of a sheet holds what."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from gridet.errors import InputError
from gridet.settings import suggestion
from gridet.tables.aliases import MEANINGS, compact, is_rain_alone, parse_heading, plain, rank
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.variables import LAND

DATE_PARTS = ("year", "month", "day", "day_of_year")
KNOWN = tuple(dict.fromkeys(MEANINGS.values()))


@dataclass(frozen=True)
class Column:
    """`unit` is the one in the heading or under it; `named` says that a setting chose the column."""

    index: int
    heading: str
    unit: str | None
    height: float | None
    named: bool


def date_columns(columns: dict[str, Column]) -> list[str]:
    """The meanings that together give the date; none if the sheet has no dates."""
    if "date" in columns and columns["date"].named:
        return ["date"]
    for layout in (["year", "month", "day"], ["year", "month", "date"], ["date"], ["year", "day_of_year"],
                   ["year", "month"], ["year", "day"], ["day"], ["month"]):  # fmt: skip
        if all(meaning in columns for meaning in layout):
            return layout
    return []


def meaning_of(name: str, keep: Collection[str] = ()) -> str | None:
    """The variable that users mean by `name` in an option."""
    kept = next((extra for extra in keep if plain(extra) == plain(name)), None)
    return kept or (name if name in (*KNOWN, *LAND) else parse_heading(name).meaning)


def named_columns(settings: TableSettings, keep: Collection[str] = ()) -> dict[str, str]:
    """`settings.column`, keyed by gridet's names."""
    named = {}
    for name, heading in settings.column.items():
        meaning = meaning_of(name, keep)
        if meaning is None:
            turned = (
                f"The variable comes first: --column {heading}={name}." if meaning_of(heading, keep) else ""
            )
            raise InputError(
                f"--column {name}={heading}: '{name}' is not a variable. "
                f"{turned or suggestion(name, [*KNOWN, *keep])}"
            )
        named[meaning] = heading
    return named


def find_heading(sheet: Sheet, name: str) -> list[int]:
    """The columns called `name`: exactly, else in any case, else without their unit or punctuation."""
    return list(_find(tuple(sheet.names), name))


@lru_cache(maxsize=4096)  # a folder's files mostly share one header
def _find(headings: tuple[str, ...], name: str) -> tuple[int, ...]:
    for form in (str, plain, lambda heading: parse_heading(heading).name, compact):
        wanted = name if form is str else compact(name) if form is compact else plain(name)
        if found := tuple(at for at, heading in enumerate(headings) if heading and form(heading) == wanted):
            return found
    return ()


def match_columns(sheet: Sheet, named: Mapping[str, str], wanted: Collection[str]) -> dict[str, Column]:
    """The column for each of `wanted` that the sheet has: as `named`, else by its heading."""
    chosen = {meaning: find_heading(sheet, heading) for meaning, heading in named.items() if heading}
    chosen = {meaning: found for meaning, found in chosen.items() if found}
    by_setting = set(chosen)
    taken = {index for found in chosen.values() for index in found}
    for meaning in wanted:
        if meaning in chosen or named.get(meaning) == "":
            continue
        found = [index for index in find_heading(sheet, meaning) if index not in taken]
        if not found:
            found = [
                index
                for index, heading in enumerate(sheet.names)
                if index not in taken and parse_heading(heading).meaning == meaning
            ]
            if found and meaning in ("station", "date", *DATE_PARTS):
                found = [min(found, key=lambda index: rank(sheet.names[index]))]
            elif len(found) > 1:
                found = _preferred({index: sheet.names[index] for index in found})
        if found:
            chosen[meaning] = found

    columns = {}
    for meaning in (meaning for meaning in wanted if meaning in chosen):
        index, *others = chosen[meaning]
        heading = sheet.names[index]
        if others:
            other = sheet.names[others[0]]
            fix = "Rename one." if other == heading else f"Choose one, as in --column '{meaning}={heading}'."
            raise InputError(
                f"{sheet.label}: the columns '{heading}' and '{other}' both hold {meaning}. {fix}"
            )
        parsed = parse_heading(heading)
        unit = parsed.unit or sheet.units[index] or sheet.preamble.unit(heading, meaning)
        columns[meaning] = Column(index, heading, unit, parsed.height, meaning in by_setting)
    return columns


def _preferred(headings: dict[int, str]) -> list[int]:
    """Of several columns for one variable: all precipitation before rain, and the sensor nearest to 2 m."""
    whole = [index for index, heading in headings.items() if not is_rain_alone(heading)] or list(headings)
    heights = {index: height for index in whole if (height := parse_heading(headings[index]).height)}
    if len(set(heights.values())) < len(whole):
        return whole
    return [min(whole, key=lambda index: abs(heights[index] - 2))]
