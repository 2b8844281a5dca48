"""What `gridet drought` found."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.drought import classes
from gridet.drought.indices import label
from gridet.drought.results import DRY_CLASSES
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import UNKNOWN, month, number, percent, signed

MEASURES = {"spi": "rain", "spei": "rain minus potential ET", "esi": "actual over potential ET"}
# The headline index is the one nearest a year, long enough to matter for water supply.
HEADLINE_MONTHS = 12


def drought_section(folder: Path) -> Section:
    states = _states(folder)
    kinds = list(dict.fromkeys(states["kind"]))
    first_kind = states[states["kind"] == kinds[0]]
    main = first_kind.loc[(first_kind["scale"] - HEADLINE_MONTHS).abs().idxmin()]
    finding = (
        f"In {month(main['date'])} the region was {main['state']}, judged by {main['scale']}-month "
        f"{MEASURES[main['kind']]} ({label(main['index'])} of {signed(main['value'], 2)}), with "
        f"{percent(main['dry'])} of its area in drought."
    )
    if main["worst"] != UNKNOWN:
        span = " to ".join(map(month, main["worst"].split(" to ")))
        finding += f" By that index the worst drought ran from {span}."
    meanings = "; ".join(f"{kind.upper()} measures {MEASURES[kind]}" for kind in kinds)
    note = (
        f"{meanings}. Each counts standard deviations from the usual for that time of year, and −1 or less "
        "is drought."
    )
    columns: Columns = {
        "index": ("Index", label),
        "state": ("Latest class", str),
        "value": ("Latest value", partial(signed, decimals=2)),
        "dry": ("Area in drought", percent),
        "events": ("Droughts", number),
        "worst": ("The worst", str),
    }
    caption = "Indices of the region's mean weather. The number in a name is the months that it spans."
    drawn = [figures(folder, _captions(kind)) for kind in kinds]
    more = [figure for pair in drawn[1:] for figure in pair]
    return Section(finding, [note], [Table.of(states, caption, columns), *drawn[0]], more)


def _captions(kind: str) -> dict[str, str]:
    return {
        f"{kind}_series": (
            f"{kind.upper()} and the area in drought. Long scales pick out the droughts that last for years."
        ),
        f"{kind}_maps": (
            f"{kind.upper()} in the latest month and in the driest, to judge the one by the other."
        ),
    }


def _states(folder: Path) -> pd.DataFrame:
    """A row for each index: its latest value, and its droughts."""
    regional, areas = (read_csv(folder / f"{name}.csv").set_index("date") for name in ("regional", "areas"))
    of_stations = folder / "regional_events.csv"
    events, rows = read_csv(of_stations if of_stations.exists() else folder / "events.csv"), []
    for name, shares in areas.groupby("index", sort=False):
        if (date := regional[name].last_valid_index()) is None:
            continue
        value, own = regional[name][date], events[events["index"] == name].sort_values("severity")
        kind, scale = str(name).split("_")
        rows.append(
            {
                "index": name,
                "kind": kind,
                "scale": int(scale),
                "date": date,
                "value": value,
                "state": classes.STYLE.classes[classes.class_codes(np.array([value]))[0]],
                "dry": shares[DRY_CLASSES].sum(axis=1).get(date, np.nan),
                "events": len(own),
                "worst": " to ".join(own.iloc[-1][["start", "end"]]) if len(own) else UNKNOWN,
            }
        )
    return pd.DataFrame(rows)
