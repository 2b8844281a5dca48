"""What went into a run."""

from functools import partial

import pandas as pd

from gridet.mapping import Run
from gridet.report.changes import change_counts
from gridet.report.parts import Columns, Table
from gridet.report.wording import capital, number
from gridet.wording import listing


def input_table(run: Run) -> Table:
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
        "ndvi": ("Greenness (NDVI)", capital(used["ndvi"])),
        "dem": ("Heights", f"{lowest} to {highest} m"),
        "boundary": ("Region", grid),
        "landcover": ("Land cover", "As given"),
        "irrigated": ("Irrigation", "As declared"),
        "towers": ("Towers", "Joined the forest's training"),
        "mask": ("Open water", "Left out"),
        "saved_forest": ("Forest", "Trained in an earlier run"),
    }
    given = [
        (*row, listing(files[role], 3) if role in files else "")
        for role, row in rows.items()
        if role in files or role == "rain"
    ]
    columns: Columns = {heading: (heading, str) for heading in ("Input", "What it held", "Files")}
    return Table.of(pd.DataFrame(given, columns=list(columns)), "What went into the run.", columns)


def changed_values(run: Run) -> int:
    return sum(change_counts(run).values())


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
        "precip": ("Rain (mm a year)", number),
        "et": ("ET (mm a year)", number),
    }
    caption = "The weather series, with their mean rain and the ET that the model gives there."
    return Table.of(table.reset_index(), caption, columns)
