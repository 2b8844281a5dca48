"""What went into a run, and what was changed on the way."""

from functools import partial

import pandas as pd

from gridet.mapping import Run
from gridet.report.parts import Columns, Table
from gridet.report.wording import capital, number, variable
from gridet.wording import listing


def input_rows(run: Run) -> list[tuple[str, str, str]]:
    """Each input's role, what it held, and its files. Folders are left out: reports get forwarded."""
    used, files = run.record["used"], run.input_names
    step = "daily" if used["station_step"] == "day" else "monthly"
    heights = run.dataset["elevation"].values
    lowest, highest = (number(height) for height in pd.Series(heights.ravel()).agg(["min", "max"]))
    grid = f"{used['cells']:,} cells of {run.settings.resolution / 1000:g} km; {used['crs']}"
    gridded = run.settings.rain or run.settings.gridded_weather
    rows = {
        "stations": ("Weather", f"{used['stations']:,} {step} series"),
        "gridded_weather": ("Gridded weather", "Brought to each cell's height"),
        "rain": ("Rain", "Gridded" if gridded else "Interpolated from the weather series"),
        "rain_normals": ("Rain normals", "The pattern of mean rain"),
        "ndvi": ("NDVI", capital(used["ndvi"])),
        "dem": ("Heights", f"{lowest} to {highest} m"),
        "boundary": ("Region", grid),
        "landcover": ("Land cover", "As given"),
        "irrigated": ("Irrigation", "As declared"),
        "towers": ("Towers", "Joined the forest's training"),
        "mask": ("Open water", "Left out"),
        "saved_forest": ("Forest", "Trained in an earlier run"),
    }
    return [
        (*row, listing(files[role], 3) if role in files else "")
        for role, row in rows.items()
        if role in files or role == "rain"
    ]


def changed_values(run: Run) -> int:
    return sum(entry["count"] for entry in run.record["changes"] if entry["action"] != "estimated")


def change_table(run: Run) -> Table:
    counts = pd.DataFrame(run.record["changes"], columns=["variable", "action", "count"])
    counts = counts[counts["action"] != "estimated"].sort_values("count", ascending=False)
    columns: Columns = {
        "variable": ("Variable", lambda name: capital(variable(name))),
        "action": ("What was done", str),
        "count": ("Values", number),
    }
    return Table.of(counts, "changes.csv gives each value, with its date and the reason.", columns)


def station_table(run: Run) -> Table:
    months = run.stations
    facts = {name: (name, "last") for name in ("lon", "lat", "elevation")}
    table = months.groupby("station").agg(
        **facts, first=("date", "min"), last=("date", "max"), months=("et", "count")
    )
    # Month by month, so that gaps in one season do not tilt the mean.
    usual = months.groupby(["station", months["date"].dt.month])[["precip", "et"]].mean()
    table = table.join(usual.groupby("station").sum(min_count=12))
    columns: Columns = {
        "station": ("Series", str),
        "lon": ("Longitude", partial(number, decimals=2)),
        "lat": ("Latitude", partial(number, decimals=2)),
        "elevation": ("Height (m)", number),
        "first": ("From", "{:%Y-%m}".format),
        "last": ("To", "{:%Y-%m}".format),
        "months": ("Months with ET", number),
        "precip": ("Rain", number),
        "et": ("ET", number),
    }
    caption = "Rain and the station model's ET are in mm a year. stations.csv has every month."
    return Table.of(table.reset_index(), caption, columns)
