import json
from types import SimpleNamespace

from gridet.mapping.regions import FETCHED
from gridet.report.credits import LOST, data_credits, provisional_from


def run_of(folder, *paths):
    inputs = [{"role": "any", "path": str(path)} for path in paths]
    used = {"first_month": "2020-01", "last_month": "2026-12"}
    return SimpleNamespace(
        folder=folder / "run", record={"inputs": inputs, "caveats": [FETCHED], "used": used}
    )


def write_sources(folder, sources, **facts):
    (folder / "inputs").mkdir()
    (folder / "inputs/sources.json").write_text(json.dumps({"gridet": "0", "sources": sources} | facts))


def test_the_samples_sources_are_credited(small_run):
    page = (small_run / "report.html").read_text(encoding="utf-8")
    for words in ("China Meteorological Forcing Dataset", "from pvlib", "bess-jpl", "10.3390/rs15092234"):
        assert words in page


def test_only_the_sources_of_the_files_in_use_are_credited(tmp_path):
    sources = [{"credit": name, "files": [name]} for name in ("stations.csv", "dem.tif", "ndvi.nc")]
    write_sources(tmp_path, sources, weather="stations.csv", provisional_from="2026-09")
    own_weather = run_of(tmp_path, "mine/stations.csv", "inputs/dem.tif")
    assert data_credits(own_weather) == ["dem.tif"] and provisional_from(own_weather) is None
    assert provisional_from(run_of(tmp_path, tmp_path / "inputs/stations.csv")) == "2026-09"
    assert data_credits(run_of(tmp_path, "moved/stations.csv")) == [LOST]


def test_a_fetch_of_the_first_format_is_credited_by_its_terms(tmp_path):
    sources = [
        {"source": "NASA POWER", "gives": "radiation", "terms": "CC BY 4.0."},
        {"source": "TerraClimate", "gives": "ET to compare with", "terms": "CC0."},
    ]
    write_sources(tmp_path, sources)
    assert data_credits(run_of(tmp_path, "inputs/stations.csv")) == ["NASA POWER. CC BY 4.0."]
