"""Results appear whole or not at all, and never replace a file that gridet did not write.

A folder's hidden `.gridet/` holds a ledger of the files that each command wrote, a lock, and
results on their way in. Files are moved into place only after a journal is on disk, so a move
that is cut short is finished by the next command that opens the folder.
"""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridet.errors import InputError

HIDDEN = ".gridet"
FORMAT_VERSION = 1
# It marks a run as finished, so it is the first to go and the last to arrive.
FINISH_MARK = "run.json"
# Written by `simulate`, and again by `report`.
SHARED = {"report.html", "project.qgs"}


@contextmanager
def publish(folder: Path | str, command: str, expected: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder to write into; on success its files replace what `command` wrote before.

    `expected` names files that will be written, so that a clash is refused before the work starts.
    """
    folder = Path(folder)
    stage = folder.absolute() / HIDDEN / "stage"  # workers of a cluster start in other folders
    created = not folder.exists()
    try:
        stage.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            _finish_moves(folder)
            _refuse_clashes(folder, command, expected)
            _remove(stage)
            stage.mkdir()
            try:
                yield stage
                names = _staged_names(stage)
                _refuse_clashes(folder, command, names)
            except BaseException:
                _remove(stage)
                raise
            entry = {"command": command, "files": names, "time": time.time()}
            _write_json(folder / HIDDEN / "journal.json", entry)
            _finish_moves(folder)
    except OSError as error:
        raise _cannot_write(folder, error) from error
    finally:
        if created and folder.is_dir() and {path.name for path in folder.rglob("*")} <= {HIDDEN, "lock"}:
            _remove_if_idle(folder)


@contextmanager
def publish_file(path: Path | str, inputs: Iterable[Path | str] = ()) -> Iterator[Path]:
    """Yield a path to write to; on success it becomes `path`, which may not be one of `inputs`."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(
            f"{path} would hold CSV, not a workbook. End --out with .csv, which spreadsheets open."
        )
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the inputs and would be lost. Choose another --out.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error


def recover(folder: Path) -> None:
    """Finish moving results whose command was killed in the middle of it."""
    if (folder / HIDDEN / "journal.json").exists():
        with _lock(folder):
            _finish_moves(folder)


def published_at(folder: Path, command: str) -> float | None:
    """When `command` last finished in `folder`, in seconds since 1970."""
    return _ledger(folder).get(command, {}).get("time")


def published_files(folder: Path, command: str) -> list[str]:
    """What `command` last wrote, as paths relative to `folder`."""
    return _ledger(folder).get(command, {}).get("files", [])


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Could not finish writing {path}: {error}. Earlier results are unchanged. "
        "Check the free space and your right to write there, or choose another --out."
    )


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        held = FileLock(folder / HIDDEN / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another gridet command is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    with held:
        yield


def _remove_if_idle(folder: Path) -> None:
    try:
        with _lock(folder):
            shutil.rmtree(folder, ignore_errors=True)
    except InputError:
        return


def _ledger(folder: Path) -> dict[str, Any]:
    path = folder / HIDDEN / "ledger.json"
    return json.loads(path.read_text(encoding="utf-8"))["commands"] if path.exists() else {}


def _staged_names(stage: Path) -> list[str]:
    """Every file, with a Zarr store counted as one."""
    names = []
    for parent, folders, files in os.walk(stage):
        stores = [name for name in folders if name.endswith(".zarr")]
        folders[:] = set(folders) - set(stores)
        names += [(Path(parent) / name).relative_to(stage).as_posix() for name in files + stores]
    return sorted(names, key=lambda name: (name == FINISH_MARK, name))


def _refuse_clashes(folder: Path, command: str, names: Iterable[str]) -> None:
    ledger = _ledger(folder)
    own = set(ledger.get(command, {}).get("files", ()))
    own |= {name for entry in ledger.values() for name in entry["files"] if name in SHARED}
    for name in names:
        if name not in own and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and `gridet {command}` did not write it. "
                "Move it away, or choose another --out."
            )


def _finish_moves(folder: Path) -> None:
    journal, stage = folder / HIDDEN / "journal.json", folder / HIDDEN / "stage"
    if not journal.exists():
        return
    entry = json.loads(journal.read_text(encoding="utf-8"))
    command, ledger = entry.pop("command"), _ledger(folder)
    waiting = [name for name in entry["files"] if (stage / name).exists()]
    arrived = set(entry["files"]) - set(waiting)
    # All old files go before a new one comes, so the folder never mixes two runs.
    for name in reversed(ledger.get(command, {}).get("files", [])):
        if name not in arrived and (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            _remove(folder / name)
    for name in waiting:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(folder / name)
    commands = ledger | {command: entry}
    _write_json(folder / HIDDEN / "ledger.json", {"format_version": FORMAT_VERSION, "commands": commands})
    journal.unlink()
    _remove(stage)


def _write_json(path: Path, content: dict[str, Any]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(content, indent=1), encoding="utf-8")
    partial.replace(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
