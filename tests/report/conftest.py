import base64
import io
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from gridet.mapping.regions import DATA

ODD_REGION = '黄河流域 </title><script>window.struck=1</script> & "{{ 7*7 }}"'
ODD_STATIONS = {
    "C207": "</script><script>window.struck=1</script>",
    "C210": "鄂尔多斯",
    "C211": "<img src=x>",
    "C214": "NA",
}


class Page(HTMLParser):
    """A report as a browser would parse it: its tags, the text of each section, and its embedded data."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts, self._section, self._inside = [], {}, "head", None
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.data = json.loads(self.texts.pop("data"))
        self.texts = {name: " ".join(text.split()) for name, text in self.texts.items()}
        self.text = " ".join(self.texts.values())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append((tag, attrs))
        self._inside = tag if tag in ("script", "style") and "id" not in attrs else None
        if tag in ("header", "section", "footer", "script"):
            self._section = attrs.get("id", tag)
        if tag in ("td", "th", "dd"):
            self.handle_data(" ")

    def handle_data(self, data):
        if not self._inside:
            self.texts[self._section] = self.texts.get(self._section, "") + data

    def saved(self, name):
        """The first table to save whose file's name starts with `name`."""
        link = next(attrs for _, attrs in self.tags if attrs.get("download", "").startswith(name))
        return pd.read_csv(io.BytesIO(base64.b64decode(link["href"].split(",")[1])), encoding="utf-8-sig")

    def maps(self, packed, layout):
        """Embedded values as (band, row, column)."""
        codes = np.frombuffer(base64.b64decode(packed["codes"]), "<u2")
        runs = np.reshape(self.data[layout]["runs"], (-1, 2))
        squares = np.concatenate([np.arange(*run) for run in runs])
        values = np.where(codes == 65535, np.nan, packed["low"] + packed["step"] * codes).reshape(
            -1, len(squares)
        )
        maps = np.full((len(values), *self.data[layout]["shape"]), np.nan)
        maps.reshape(len(values), -1)[:, squares] = values
        return maps


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture
def own_run(small_run, tmp_path):
    """A copy of the small run, to write into."""
    return shutil.copytree(small_run, tmp_path / "run")


@pytest.fixture(scope="session")
def sample_stations():
    return pd.read_csv(DATA / "imsyrb" / "stations.csv.gz")


@pytest.fixture(scope="session")
def odd_run(cli, sample_stations, tmp_path_factory):
    """Eighteen months in Zarr, under names that look like markup or are Chinese."""
    folder = tmp_path_factory.mktemp("odd")
    table = sample_stations[sample_stations["date"].between("2015-07-01", "2016-12-31")]
    table.replace({"station": ODD_STATIONS}).to_csv(folder / "气象站.csv", index=False)
    (folder / "config.toml").write_text(f"name = '{ODD_REGION}'", encoding="utf-8")
    inputs = "--region", "imsyrb", "--config", folder / "config.toml", "--stations", folder / "气象站.csv"
    cli("simulate", *inputs, "--resolution", 20000, "--format", "zarr", "--out", folder / "run")
    return folder / "run"


@pytest.fixture(scope="session")
def odd_names():
    return ODD_REGION, list(ODD_STATIONS.values())
