from pathlib import Path

import pytest

from gridet import InputError
from gridet.publishing import publish, publish_file, recover


def write(folder, command="simulate", **files):
    with publish(folder, command) as stage:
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
        write(tmp_path, a_txt="1", scores_csv="new")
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
