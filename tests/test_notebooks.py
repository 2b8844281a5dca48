"""The notebooks run from an empty folder, with only the bundled sample."""

import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).resolve().parents[1] / "notebooks").glob("*.ipynb"))
# Run after each notebook, in its kernel: what its text tells the reader must be so.
CLAIMS = {
    "forecasting": """
assert r2["whole series first"] > 0.5 and r2["the past alone"] < 0.02
assert rmse.filter(regex="vmd.*hindcast").loc[5].item() < 0.7 * rmse["vmd-ridge"][5]
assert rmse["default"][1] < rmse["climatology"][1]
changes = np.abs(then - hindsight)[2:4]
assert changes[:, -5:].mean() > 2 * changes[:, -45:-20].mean()
""",
    "imsyrb-study": """
mean = maps["et"].mean("time")
assert mean.where(mean.x > 0).mean() > mean.where(mean.x < 0).mean()
assert tables["scores"]["rmse"].iloc[0] > tables["scores"]["rmse"].iloc[-1]
assert use["et"]["Hetao"] > 1.5 * use["precip"]["Hetao"]
assert changes["et_change"]["region"] < 0 < changes["et_change"]["Hetao"]
assert changes["extra_water_change"]["Hetao"] > 0
assert parts["region"]["rain"] > parts["region"]["total"] / 2 > 0
assert parts["Hetao"]["temperature"] > parts["Hetao"]["total"] / 2 > 0
""",
    "your-own-region": """
at_points = series.groupby("station")["et"].mean()
assert at_points["Farmland"] > 1.5 * at_points["Desert"]
assert 100 < rain.mean() < 350 and (run / "report.html").exists()
""",
}


def test_notebooks_are_committed_without_outputs():
    assert [path.stem for path in NOTEBOOKS] == list(CLAIMS)
    for path in NOTEBOOKS:
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells), path.name


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_draws_and_is_right(path, tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.stem]))
    try:
        nbclient.execute(notebook, cwd=tmp_path)
    finally:
        nbformat.write(notebook, tmp_path / path.name)  # to look at after a failure

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
