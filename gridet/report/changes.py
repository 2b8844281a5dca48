"""What was done to the weather records: in all, by series and year, and span by span."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gridet.mapping import Run
from gridet.report.parts import Columns, Table, csv_file
from gridet.report.wording import capital, for_reader, joined, number, variable
from gridet.wording import listing

MOST_SERIES = 60
MOST_SPANS = 2000
SHOWN_SPANS = 15


def change_counts(run: Run) -> dict[str, int]:
    """How many values were filled, corrected or removed, by that word."""
    counts: dict[str, int] = {}
    for entry in run.record["changes"]:
        if entry["action"] != "estimated":
            counts[entry["action"]] = counts.get(entry["action"], 0) + entry["count"]
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def change_phrase(run: Run) -> str:
    """Such as "299 values were filled and 3 removed", or nothing."""
    (action, count), *others = [*change_counts(run).items()] or [("", 0)]
    first = f"{count:,} {'value was' if count == 1 else 'values were'} {action}"
    return joined([first, *(f"{count:,} {action}" for action, count in others)]) if count else ""


@dataclass(frozen=True)
class Calendar:
    """A table of changes, with a row for each series and a column for each year.

    Each entry is the count of changed months, and whether rain was among the changes.
    """

    years: list[int]
    rows: dict[str, list[tuple[int, bool]]]
    left_out: int
    csv: str

    @classmethod
    def of(cls, run: Run, months: pd.DataFrame) -> Self:
        years = range(
            int(run.record["used"]["first_month"][:4]), int(run.record["used"]["last_month"][:4]) + 1
        )

        def counted(changed: pd.DataFrame) -> pd.Series:
            return changed.groupby(["station", (changed["month"] // 12).rename("year")])["month"].nunique()

        counts = pd.DataFrame(
            {"any": counted(months), "rain": counted(months[months["variable"] == "precip"])}
        )
        counts = counts.fillna(0).astype(int)
        shown = counts["any"].groupby("station").sum().nlargest(MOST_SERIES).index.sort_values()
        grid = counts.reindex(pd.MultiIndex.from_product([shown, years]), fill_value=0)
        rows = {
            name: list(zip(grid.loc[name]["any"], grid.loc[name]["rain"] > 0, strict=True)) for name in shown
        }
        saved = counts.reset_index().set_axis(
            ["Series", "Year", "Months changed", "Months of rain changed"], axis=1
        )
        return cls(list(years), rows, months["station"].nunique() - len(shown), csv_file(saved))


def change_parts(run: Run) -> tuple[Calendar | None, list[Table]]:
    """The calendar, if any change has a date, and the tables under it."""
    if not change_counts(run):
        return None, []
    changes = run.changes[run.changes["action"] != "estimated"]
    month = (12 * changes["date"].dt.year + changes["date"].dt.month - 1).fillna(-1).astype(int)
    names = ["station", "variable", "action", "reason"]
    months = changes.groupby([*names, month.rename("month")], observed=True)["date"].agg(
        ["min", "max", "size"]
    )
    months = months.reset_index().astype(dict.fromkeys(names, str))
    dated = months[months["month"] >= 0]
    return Calendar.of(run, dated) if len(dated) else None, [_span_table(run, months), _total_table(months)]


def _spans(months: pd.DataFrame) -> pd.DataFrame:
    """Unbroken runs of months. Variables, and then series, that were treated alike share a row."""
    same = ["station", "variable", "action", "reason"]
    starts = (months[same] != months[same].shift()).any(axis=1) | (months["month"].diff() != 1)
    firsts = {name: (name, "first") for name in same}
    runs = months.groupby(starts.cumsum()).agg(
        **firsts, start=("min", "first"), end=("max", "last"), values=("size", "sum")
    )
    codes, variables = runs["variable"].factorize()
    alike = ["start", "end", "action", "reason"]
    runs = runs.assign(bits=2**codes).groupby([*alike, "station"], dropna=False)[["bits", "values"]].sum()
    runs = runs.reset_index()
    row = runs.groupby([*alike, "bits"], dropna=False).ngroup()
    largest = runs["values"].groupby(row).sum().nlargest(MOST_SPANS)
    kept = runs[row.isin(largest.index)].groupby(row)
    spans = kept[[*alike, "bits"]].first().assign(stations=kept["station"].agg(list), values=largest)
    spans["variables"] = [
        list(variables[bits >> np.arange(len(variables)) & 1 > 0]) for bits in spans["bits"]
    ]
    return spans.loc[largest.index]


def _span_table(run: Run, months: pd.DataFrame) -> Table:
    used, spans = run.record["used"], _spans(months)
    form = "%Y-%m-%d" if used["station_step"] == "day" else "%Y-%m"

    def date(value: pd.Timestamp) -> str:
        return "whole record" if pd.isna(value) else value.strftime(form)

    def series(names: list[str]) -> str:
        return f"All {len(names)}" if len(names) == used["stations"] > 1 else listing(names, 12)

    columns: Columns = {
        "stations": ("Series", series),
        "start": ("From", date),
        "end": ("To", date),
        "variables": ("Variables", lambda names: capital(", ".join(map(variable, names)))),
        "method": ("What was done", str),
        "values": ("Values", number),
    }
    limit = f" Only the {MOST_SPANS:,} largest are listed." * (len(spans) == MOST_SPANS)
    caption = f"Changes with their dates and methods, largest first.{limit}"
    return Table.of(spans.assign(method=_methods(spans)), caption, columns, SHOWN_SPANS)


def _total_table(months: pd.DataFrame) -> Table:
    totals = months.groupby(["variable", "action"]).agg(values=("size", "sum"), series=("station", "nunique"))
    columns: Columns = {
        "variable": ("Variable", lambda name: capital(variable(name))),
        "action": ("What was done", str),
        "values": ("Values", number),
        "series": ("Series", number),
    }
    return Table.of(totals.reset_index().sort_values("values", ascending=False), "Changes in all.", columns)


def _methods(spans: pd.DataFrame) -> list[str]:
    return [
        capital(action)
        + (reason[4:] if reason.startswith("gap: ") else f": {for_reader(reason)}".rstrip(": "))
        for action, reason in zip(spans["action"], spans["reason"], strict=True)
    ]
