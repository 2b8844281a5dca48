import os
import shutil
from pathlib import Path

import pytest

from gridet import InputError
from gridet.publishing import ledger, publish, publish_file, recover


def write(folder, command="simulate", expected=(), inputs=(), **files):
    with publish(folder, command, expected, inputs) as stage:
        for name, text in files.items():
            (stage / name.replace("_", ".")).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_a_second_run_replaces_its_own_files_and_no_others(tmp_path):
    write(tmp_path, a_txt="1", b_txt="1")
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, a_txt="2")
    assert contents(tmp_path) == {"a.txt": "2", "notes.txt": "mine"}


@pytest.mark.parametrize("owner", ["user", "another command"])
def test_a_file_that_it_did_not_write_is_never_replaced(tmp_path, owner):
    if owner == "user":
        (tmp_path / "scores.csv").write_text("mine")
    else:
        write(tmp_path, "compare", scores_csv="mine")
    with pytest.raises(InputError, match="did not write it"):
        write(tmp_path, expected=["scores.csv"] * (owner == "user"), a_txt="1", scores_csv="new")
    assert contents(tmp_path) == {"scores.csv": "mine"}


def test_a_failure_leaves_earlier_results_whole_and_no_new_folder(tmp_path):
    write(tmp_path / "old", a_txt="1")
    for name in ("old", "new"):
        with pytest.raises(InputError, match="No space left"), publish(tmp_path / name, "simulate") as stage:
            (stage / "a.txt").write_text("half")
            raise OSError(28, "No space left on device")
    assert contents(tmp_path / "old") == {"a.txt": "1"}
    assert not (tmp_path / "new").exists()


def test_two_commands_cannot_write_to_one_folder(tmp_path):
    with publish(tmp_path, "simulate") as stage:
        (stage / "a.txt").write_text("first")
        with pytest.raises(InputError, match="Another gridet command"):
            write(tmp_path, a_txt="second")
    assert contents(tmp_path) == {"a.txt": "first"}


@pytest.mark.parametrize("moves", range(1, 5))
def test_moves_that_are_cut_short_never_mix_runs_and_are_finished_later(tmp_path, monkeypatch, moves):
    write(tmp_path, a_txt="old", z_txt="old", run_json="old")
    replace, left = Path.replace, iter(range(moves))

    def dying(self, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        write(tmp_path, a_txt="new", z_txt="new", run_json="new")
    seen = contents(tmp_path)
    assert len(set(seen.values())) <= 1
    assert "run.json" not in seen or len(seen) == 3
    recover(tmp_path)
    assert contents(tmp_path) == {"a.txt": "new", "z.txt": "new", "run.json": "new"}


def test_a_single_file_never_replaces_an_input(tmp_path):
    source = tmp_path / "stations.csv"
    source.write_text("mine")
    with pytest.raises(InputError, match="one of the inputs"), publish_file(source, [source]):
        pass
    assert source.read_text() == "mine"


def test_csv_is_not_written_under_a_workbooks_name(tmp_path):
    with pytest.raises(InputError, match="End --out with .csv"), publish_file(tmp_path / "et.xlsx"):
        pass


def test_changed_files_are_kept_whether_they_would_be_replaced_or_deleted(tmp_path, capsys):
    write(tmp_path, a_qml="1", b_txt="1", c_txt="1")
    for name in ("a.qml", "b.txt", "a-kept.qml", "late.txt"):
        (tmp_path / name).write_text(name[0])
    write(tmp_path, a_qml="2", late_txt="2")
    kept = {"a-kept.qml": "a", "a-kept-2.qml": "a", "b-kept.txt": "b", "late-kept.txt": "l"}
    assert contents(tmp_path) == {"a.qml": "2", "late.txt": "2", **kept}
    assert "a-kept-2.qml, since it was changed" in capsys.readouterr().err


def test_a_copy_that_qgis_looked_at_is_replaced_and_a_changed_store_is_kept(tmp_path):
    def write_store(folder):
        with publish(folder, "simulate") as stage:
            (stage / "et.zarr").mkdir()
            (stage / "et.zarr/0").write_text("values")
        return sorted(path.name for path in folder.glob("*.zarr"))

    write_store(tmp_path / "run")
    copy = shutil.copytree(tmp_path / "run", tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "et.zarr/pam.aux.xml").write_text("statistics")
    assert write_store(copy) == ["et.zarr"]
    (copy / "et.zarr/0").write_text("edited")
    assert write_store(copy) == ["et-kept.zarr", "et.zarr"]


def test_a_large_file_is_read_again_only_if_its_time_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "ALWAYS_READ_BYTES", 0)
    path = tmp_path / "et.nc"
    path.write_text("maps")
    written = ledger.checksum(path) | {"crc32": 0}
    assert ledger.matches(path, written)
    os.utime(path, (0, 0))
    assert not ledger.matches(path, written)


def test_the_project_that_either_command_wrote_is_replaced_by_both(tmp_path):
    for turn, command in enumerate(["simulate", "report", "simulate", "report", "report"]):
        write(tmp_path, command, ["project.qgs"], project_qgs=str(turn))
    assert contents(tmp_path) == {"project.qgs": "4"}


@pytest.mark.parametrize("given", ["stations.csv", "*.csv", "."])
def test_a_folder_of_results_never_replaces_or_deletes_an_input(tmp_path, given):
    write(tmp_path, stations_csv="all years")
    with pytest.raises(InputError, match="one of the inputs"):
        write(tmp_path, inputs=[None, tmp_path / given], other_txt="1")
    assert contents(tmp_path) == {"stations.csv": "all years"}


@pytest.mark.parametrize("copied_after", [0, 0.5, 86400])
def test_a_folder_of_version_1_is_replaced_but_for_what_was_edited_later(tmp_path, copied_after):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/0.2.0.zip", tmp_path)
    run = tmp_path / "run"
    finished = ledger.read_ledger(run)["simulate"]["time"] + copied_after
    (run / "project.qgs").write_text('<qgis saveDateTime="2026-05-01T10:00:00"/>')
    for path in run.rglob("*"):
        os.utime(path, (finished - 0.1, finished - 0.1))
    os.utime(run / "stations.csv", (finished + 60, finished + 60))
    write(run, "report", report_html="new")
    write(run, run_json="new")
    left = sorted(path.name for path in run.rglob("*.*") if path.is_file() and path.parent.name != ".gridet")
    assert left == ["project-kept.qgs", "run.json", "stations-kept.csv"]


def test_a_single_file_is_replaced_only_by_its_command_and_only_unchanged(tmp_path):
    def write_file(name, text, command="extract"):
        with publish_file(tmp_path / name, command=command) as partial:
            partial.write_text(text)

    write(tmp_path, run_json="run")
    (tmp_path / "mine.csv").write_text("mine")
    write_file("x.csv", "1")
    write_file("x.csv", "2")
    for name, command in [("run.json", "extract"), ("mine.csv", "extract"), ("x.csv", "stations")]:
        with pytest.raises(InputError, match="did not write it"):
            write_file(name, "lost", command)
    (tmp_path / "x.csv").write_text("3")
    with pytest.raises(InputError, match="was changed"):
        write_file("x.csv", "lost")
    assert contents(tmp_path) == {"run.json": "run", "mine.csv": "mine", "x.csv": "3"}
