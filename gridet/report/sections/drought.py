"""What `gridet drought` found."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.drought import classes
from gridet.drought.maps import telling_months
from gridet.drought.recipes import label
from gridet.drought.results import DRY_CLASSES
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.terms import TERMS
from gridet.report.wording import UNKNOWN, capital, month, number, percent, signed

MEASURES = {"spi": "rain", "spei": "rain minus potential ET", "esi": "actual over potential ET"}
# The headline index is the one nearest a year, long enough to matter for water supply.
HEADLINE_MONTHS = 12


def drought_section(folder: Path) -> Section:
    regional, areas = (read_csv(folder / f"{name}.csv") for name in ("regional", "areas"))
    states = _states(folder, regional, areas)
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
    finding += f" The driest month was {month(main['driest'])} ({signed(main['lowest'], 2)})."
    meanings = "; ".join(
        f"the {TERMS[kind.upper()]} ({kind.upper()}) measures {MEASURES[kind]}" for kind in kinds
    )
    note = (
        f"{capital(meanings)}. Each counts standard deviations from the usual for that time of year, and "
        "−1 or less is drought. The number in a name is the months that it spans."
    )
    definitions = (
        "The driest month is that of the region's lowest index. A drought is a spell below zero that reaches "
        "−1, and the worst is the one with the largest sum over its months. A long drought can be the worst "
        "without holding the driest month."
    )
    columns: Columns = {
        "index": ("Index", label),
        "state": ("Latest class", str),
        "value": ("Latest value", partial(signed, decimals=2)),
        "dry": ("Area in drought", percent),
        "events": ("Droughts", number),
        "worst": ("Worst drought", str),
        "driest": ("Driest month", str),
        "lowest": ("Its value", partial(signed, decimals=2)),
    }
    caption = "Drought indices of the region's mean weather."
    drawn = [
        figures(folder, _captions(folder, kind), {f"{kind}_series": _series(regional, areas, kind)})
        for kind in kinds
    ]
    more = [figure for pair in drawn[1:] for figure in pair]
    return Section(finding, [note, definitions], [Table.of(states, caption, columns), *drawn[0]], more)


def _series(regional: pd.DataFrame, areas: pd.DataFrame, kind: str) -> pd.DataFrame:
    columns = {}
    for name, shares in areas[areas["index"].str.startswith(f"{kind}_")].groupby("index", sort=False):
        columns[index := label(str(name))] = regional.set_index("date")[name]
        for state, share in shares.set_index("date")[DRY_CLASSES].items():
            columns[f"Area {str(state).replace('_', ' ')} by {index} (%)"] = 100 * share
    return pd.DataFrame(columns).sort_index().rename_axis("Month").reset_index()


def _captions(folder: Path, kind: str) -> dict[str, str]:
    asked = sorted({path.stem for path in folder.glob(f"{kind}_*maps_*")})
    return {
        f"{kind}_series": (
            f"{kind.upper()} and the area in drought. Long scales pick out the droughts that last for years."
        ),
        f"{kind}_maps": (
            f"{kind.upper()} in the latest month and in the driest, to judge the one by the other."
        ),
    } | {stem: _asked_caption(*stem.split("_maps_")) for stem in asked}


def _asked_caption(name: str, period: str) -> str:
    return (
        f"{name.upper()} in {month(period)}."
        if "-" in period
        else f"{label(name)} in each month of {period}."
    )


def _states(folder: Path, regional: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """A row for each index: its latest value, and its droughts."""
    values = regional.set_index("date")
    of_stations = folder / "regional_events.csv"
    events, rows = read_csv(of_stations if of_stations.exists() else folder / "events.csv"), []
    for name, shares in areas.set_index("date").groupby("index", sort=False):
        if (date := values[name].last_valid_index()) is None:
            continue
        value, own = values[name][date], events[events["index"] == name].sort_values("severity")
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
                "driest": (driest := telling_months(regional, areas, str(name))["driest"]),
                "lowest": values[name][driest],
                "worst": " to ".join(own.iloc[-1][["start", "end"]]) if len(own) else UNKNOWN,
            }
        )
    return pd.DataFrame(rows)
