import io

import pandas as pd
import pytest

from gridet.tables.reading import TableSettings, read_stations


@pytest.fixture
def write(tmp_path):
    """Save text or a DataFrame as a file."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.fixture
def read(write):
    """Read text, a DataFrame saved as CSV, or paths, with settings as keywords."""

    def run(content, keep=(), need_place=False, until=None, **settings):
        source = write(content) if isinstance(content, str | pd.DataFrame) else content
        return read_stations(
            source, TableSettings.parse(settings), need_place=need_place, keep=keep, until=until
        )

    return run


@pytest.fixture(scope="session")
def texts(shared):
    daily = (shared / "daily/de_bilt.csv").read_text().splitlines(keepends=True)
    spain = (shared / "spain/stations.csv").read_text().splitlines(keepends=True)
    monthly = [
        line for line in spain if line.startswith(("0016A,", "0076,", "1387,")) and ",200" in line[:40]
    ]
    return {"daily": "".join(daily[:500]), "monthly": "".join(spain[:1] + monthly)}


@pytest.fixture
def cases(shared):
    return shared.parent / "cases"


@pytest.fixture
def daily(texts):
    return pd.read_csv(io.StringIO(texts["daily"]))


@pytest.fixture
def monthly(texts):
    return pd.read_csv(io.StringIO(texts["monthly"]), dtype={"station": str}).drop(columns="name")


@pytest.fixture
def same():
    """Require the table that pandas reads from the clean file."""

    def compare(readings, clean, rtol=1e-6):
        expected = clean.drop(columns="name", errors="ignore").assign(date=pd.to_datetime(clean["date"]))
        expected = expected.sort_values(["station", "date"], ignore_index=True)
        table = readings.table.astype({"station": str, "date": expected["date"].dtype})
        pd.testing.assert_frame_equal(
            table, expected, check_dtype=False, check_like=True, rtol=rtol, atol=rtol
        )

    return compare
