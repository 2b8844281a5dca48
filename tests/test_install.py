"""gridet as users install it, outside the checkout."""

import os
import subprocess
import sys
import tomllib
import zipfile
from importlib import import_module
from importlib.util import find_spec
from inspect import ismodule
from pathlib import Path

import pytest

from gridet.mapping import Run

ROOT = Path(__file__).resolve().parents[1]


def test_every_package_is_listed_for_installing():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("gridet/**/*.py")}
    assert set(listed) == found | {"gridet_cli"}


@pytest.mark.parametrize(
    "stub", sorted(ROOT.glob("gridet/**/__init__.pyi")), ids=lambda path: path.parent.name
)
def test_every_exported_name_loads_and_hides_no_module(stub):
    package = import_module(".".join(stub.parent.relative_to(ROOT).parts))
    for name in package.__all__:
        assert ismodule(getattr(package, name)) == (find_spec(f"{package.__name__}.{name}") is not None), name


def test_the_sample_is_under_3_mb():
    assert sum(path.stat().st_size for path in ROOT.glob("gridet/data/imsyrb/*")) < 3e6
    assert (
        sum(path.stat().st_size for path in ROOT.glob("gridet/data/*/*")) < 5e6
    )  # with land cover and forest


def test_help_imports_no_numerical_library():
    script = "from gridet_cli.main import main; main(['--help'], standalone_mode=False); "
    script += "import sys; print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "simulate" in words and not {"numpy", "pydantic", "pandas"} & set(words)


def run(*line, **options):
    subprocess.run(list(map(str, line)), check=True, **options)


def simulate(programs, folder, **environment):
    line = programs / "gridet", "simulate", "--region", "imsyrb", "--years", "2016-2018"
    run(*line, cwd=folder, env=os.environ | environment)
    assert 200 < Run.open(folder / "gridet-imsyrb").record["summary"]["mean_et"] < 450
    assert (folder / "gridet-imsyrb/report.html").exists()


@pytest.mark.slow
def test_an_install_from_git_runs_the_main_job_with_its_declared_dependencies_alone(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", f"git+{ROOT.as_uri()}")
    simulate(tmp_path / "env/bin", tmp_path)


@pytest.mark.slow
def test_a_wheel_runs_the_main_job_where_no_cache_can_be_written(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "source")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, tmp_path / "source")
    wheel, site = next(tmp_path.glob("*.whl")), tmp_path / "site"
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name}
    assert tops == {"gridet", "gridet_cli"}
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-compile",
        "--target",
        site,
        wheel,
    )
    # A file where each cache folder would go stops even root from making it.
    for package in {path.parent for path in site.glob("gridet*/**/*.py")}:
        (package / "__pycache__").touch()
    (tmp_path / "home").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    where = [sys.executable, "-c", "import gridet; print(gridet.__file__)"]
    assert subprocess.check_output(where, env={"PYTHONPATH": str(site)}, cwd=tmp_path, text=True).startswith(
        str(site)
    )
    simulate(site / "bin", tmp_path, PYTHONPATH=str(site), **nowhere)
