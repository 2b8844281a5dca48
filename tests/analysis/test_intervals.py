import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from gridet.analysis.intervals import SHARING, Sharing
from gridet.analysis.zones import zones_on

SHARE = st.floats(0, 0.95)


@given(SHARE, SHARE, SHARE, st.integers(1, 12), st.integers(1, 5))
def test_the_closed_form_is_the_mean_of_the_months_correlations(lasting, memory, recurring, months, years):
    within_year = memory ** np.abs(np.subtract.outer(range(months), range(months)))
    passing = np.kron(recurring + (1 - recurring) * np.eye(years), within_year)
    found = Sharing(lasting, memory, recurring, 0, 1).between_months(months, years)
    assert found == pytest.approx(lasting + (1 - lasting) * passing.mean())


def test_the_sampled_pairs_stand_for_all_pairs_of_a_zones_cells(make_stack):
    stack = make_stack(np.ones((1, 20, 20)), step=0.05).rename(lon="x", lat="y").rio.write_crs(4326)
    classes = stack[0].drop_vars("time").copy(data=np.add.outer(range(20), range(20)) // 13 + 1.0)
    zones = zones_on(stack, classes)
    for number, found in enumerate(SHARING.between_cells(zones)):
        _, row, column, area = (part[zones.weights.place == number] for part in zones.weights)
        lon, lat = (np.meshgrid(axis, axis) for axis in (stack["x"].values[column], stack["y"].values[row]))
        km = Geod(ellps="WGS84").inv(lon[0], lat[0], lon[1], lat[1])[2] / 1000
        assert found == pytest.approx(
            np.average(SHARING.between_places(km), weights=np.outer(area, area)), abs=0.01
        )


@pytest.mark.slow
def test_held_out_it_covers_towers_years_and_catchments(shared):
    script = Path(__file__).parents[2] / "scripts/fit_shared_errors.py"
    lines = subprocess.check_output([sys.executable, script, shared / "towers"], text=True).splitlines()
    for kind in ("towers' years", "catchments' mean years"):
        (line,) = (line for line in lines if line.startswith(kind))
        assert 0.85 <= float(line.split()[-4]) <= 0.95
