import os
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import xarray as xr

from gridet.grid import open_stack
from gridet.output import styles, tiff, write_geotiff
from gridet.output.figures import draw_map, new_figure, save_figure
from gridet.output.geotiff import extend_geotiff


def test_a_cog_with_dated_bands_that_reads_back(tmp_path, et):
    with rasterio.open(write_geotiff(et.sortby("y"), tmp_path / "a.tif")) as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and np.isnan(file.nodata)
        assert file.descriptions[::13] == ("2003-01", "2004-02") and file.crs == et.rio.crs
        assert file.index(-122_500, 97_500) == (0, 0)
    stack = open_stack(tmp_path / "a.tif")
    xr.testing.assert_equal(stack, et)
    assert stack.attrs["units"] == "mm"
    last = ElementTree.parse(tmp_path / "a.qml").findall(".//range")[-1].attrib
    assert (last["band"], last["begin"], last["end"]) == (
        "14",
        "2004-02-01T00:00:00Z",
        "2004-03-01T00:00:00Z",
    )
    assert {path.name for path in tmp_path.iterdir()} == {"a.tif", "a.qml"}


def test_years_and_other_axes_name_their_bands(tmp_path, et):
    for array, names in [
        (et.groupby("time.year").sum(), ("2003", "2004")),
        (et.resample(time="YS").sum(), ("2003", "2004")),
        (et.groupby("time.season").sum(), ("DJF", "JJA", "MAM", "SON")),
    ]:
        with rasterio.open(write_geotiff(array, tmp_path / "a.tif")) as file:
            assert file.descriptions == names


@pytest.mark.parametrize("most_classic", [2**31, 0], ids=["classic", "BigTIFF"])
def test_large_maps_have_overviews_and_do_not_depend_on_chunks(tmp_path, et, monkeypatch, most_classic):
    monkeypatch.setattr(tiff, "MOST_CLASSIC_BYTES", most_classic)
    large = (
        et[:2]
        .interp(x=np.linspace(-1e5, 1e5, 1100), y=np.linspace(9e4, -9e4, 300), method="nearest")
        .astype("float32")
    )
    write_geotiff(large, tmp_path / "a.tif")
    with rasterio.open(write_geotiff(large.chunk(time=1, x=177, y=101), tmp_path / "b.tif")) as file:
        np.testing.assert_array_equal(file.read(), large)
        assert file.overviews(1) == [4, 8]
        offsets = [int(file.get_tag_item("BLOCK_OFFSET_0_0", "TIFF", 1, ovr=level)) for level in (1, 0, None)]
        assert int(file.get_tag_item("IFD_OFFSET", "TIFF", 1, ovr=1)) < offsets[0] < offsets[1] < offsets[2]
    with rasterio.open(tmp_path / "b.tif", overview_level=1) as file:
        np.testing.assert_array_equal(file.read(), large[:, ::8, ::8])
    for kind in ("tif", "qml"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("most_classic", [2**31, 0], ids=["classic", "BigTIFF"])
@pytest.mark.parametrize("width", [50, 2100])
def test_gdals_own_check_passes_it_as_a_cog(tmp_path, et, monkeypatch, most_classic, width):
    check = ["/usr/bin/python3", "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    if subprocess.run([check[0], "-c", "import osgeo_utils"]).returncode and not os.environ.get("CI"):
        pytest.skip("needs GDAL's Python tools, which come with QGIS")
    monkeypatch.setattr(tiff, "MOST_CLASSIC_BYTES", most_classic)
    maps = et[:3].interp(x=np.linspace(-1e5, 1e5, width), y=np.linspace(9e4, -9e4, 700 * width // 2100))
    write_geotiff(maps[:2], tmp_path / "a.tif")
    extend_geotiff(tmp_path / "a.tif", maps[2:], tmp_path / "b.tif", styles.Sequential())
    for name in ("a.tif", "b.tif"):
        result = subprocess.run([*check, "--full-check=yes", tmp_path / name], capture_output=True, text=True)
        assert "is a valid cloud optimized" in result.stdout and "warning" not in result.stdout, result


def test_ramps_fit_the_bulk_of_the_data():
    values = np.r_[np.linspace(212, 387, 1000), 5000, np.nan]
    assert [value for value, _ in styles.Sequential().fitted(values).stops()][::6] == [200, 400]
    assert styles.Diverging().fitted(values - 250).stops()[::3] == [
        (-140, "#8c510a"),
        (0, "#f5f5f5"),
        (140, "#01665e"),
    ]
    for flat in (np.zeros(3), np.full(3, np.nan), np.full(3, 7.0)):
        for style in (styles.Sequential(), styles.Sequential(low=0), styles.Diverging()):
            assert (np.diff([value for value, _ in style.fitted(flat).stops()]) > 0).all()


@pytest.mark.parametrize("name", ["water", "green", "heat", "purple"])
def test_sequential_ramps_darken_steadily_so_that_hue_is_not_needed(name):
    luminance = [np.dot(list(bytes.fromhex(colour[1:])), [0.21, 0.72, 0.07]) for colour in styles.RAMPS[name]]
    assert (np.diff(luminance) < -10).all()


def test_labels_stay_text(tmp_path, et):
    label = '黄河 <b>"wet" & dry</b>'
    write_geotiff(et[0] > 50, tmp_path / "a.tif", styles.Classes({0: label, 1: "bell\x07"}))
    assert [entry.get("label") for entry in ElementTree.parse(tmp_path / "a.qml").iter("paletteEntry")] == [
        label,
        "bell ",
    ]


@pytest.mark.parametrize(
    ("style", "north", "south"),
    [
        (styles.Sequential("mm", 0, 1), "#0c2c84", "#ffffcc"),
        (styles.Classes({0: ("$a^", "#ff0000"), 1: ("b", "#00ff00")}), "#00ff00", "#ff0000"),
        (styles.Classes({0.5: "low", np.inf: "high"}, "dry-wet", upper_bounds=True), "#01665e", "#8c510a"),
    ],
)
def test_a_drawn_map_is_north_up_in_its_colours(tmp_path, et, style, north, south):
    from PIL import Image

    figure, ax = new_figure(size=(4, 3))
    draw_map(ax, (et[0] * 0 + (et.y > 0)).sortby("y"), style, "Cost in $ and $^")
    image = Image.open(save_figure(figure, tmp_path / "a.png")).convert("RGB")
    for y, colour in ((5e4, north), (-5e4, south)):
        across, up = ax.transData.transform((6e4, y))
        assert "#" + bytes(image.getpixel((int(across), int(image.height - up)))).hex() == colour
    assert "109°E" in [label.get_text() for label in ax.get_xticklabels()]
