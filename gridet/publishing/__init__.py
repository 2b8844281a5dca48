"""Results appear whole or not at all, and no file is lost to them.

A command replaces only what it wrote itself, and only if that is unchanged and is not one of its inputs.
Anything else in its way is refused before the work starts, or kept beside the result as NAME-kept.

A folder's hidden `.gridet/` holds the ledger, a lock, and results on their way in. Files are moved into
place only after a journal is on disk, so a move that is cut short is finished by the next command that
opens the folder.
"""

import glob
import itertools
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gridet.errors import InputError
from gridet.publishing.ledger import (
    FORMAT_VERSION,
    HIDDEN,
    checksum,
    matches,
    read_json,
    read_ledger,
    upgrade_ledger,
    write_json,
    write_ledger,
)

# It marks a run as finished, so it is the first to go and the last to arrive.
FINISH_MARK = "run.json"
# Written by `simulate`, and again by `report`.
SHARED = {"report.html", "project.qgs"}

InputPaths = Iterable[Path | str | None]


@contextmanager
def publish(
    folder: Path | str,
    command: str,
    expected: Iterable[str] = (),
    inputs: InputPaths = (),
    amend: bool = False,
) -> Iterator[Path]:
    """Yield an empty folder to write into; on success its files replace what `command` wrote before.

    `expected` names files that will be written, so that a clash is refused before the work starts.
    `inputs` are the files, folders and globs that the command reads; None among them is skipped.
    With `amend`, earlier files that are not written again stay, and only a new run.json renews the time.
    """
    folder, expected, sources = Path(folder), list(expected), _input_files(inputs)
    stage = folder.absolute() / HIDDEN / "stage"  # workers of a cluster start in other folders
    created = not folder.exists()
    try:
        stage.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            _finish_moves(folder)
            upgrade_ledger(folder)
            _refuse_inputs((folder / name for name in expected + published_files(folder, command)), sources)
            _refuse_foreign(folder, command, expected)
            _remove(stage)
            stage.mkdir()
            try:
                yield stage
                names = _staged_names(stage)
                _refuse_inputs((folder / name for name in names), sources)
                # The work is done, so a user's file now steps aside. Another command's result needs its own.
                listed = {name for entry in read_ledger(folder).values() for name in entry["files"]}
                _refuse_foreign(folder, command, listed.intersection(names))
                checksums = {name: checksum(stage / name) for name in names}
            except BaseException:
                _remove(stage)
                raise
            entry = {"command": command, "files": names, "checksums": checksums, "time": time.time()}
            if amend and not names:
                _remove(stage)
                return
            if amend:
                entry = _amended(read_ledger(folder).get(command), entry)
            write_json(folder / HIDDEN / "journal.json", entry)
            _finish_moves(folder)
    except OSError as error:
        raise _cannot_write(folder, error) from error
    finally:
        if created and folder.is_dir() and {path.name for path in folder.rglob("*")} <= {HIDDEN, "lock"}:
            _remove_if_idle(folder)


@contextmanager
def publish_file(path: Path | str, inputs: InputPaths = (), command: str | None = None) -> Iterator[Path]:
    """Yield a path to write to; on success it becomes `path`, which may not be one of `inputs`.

    With `command`, a receipt in `.gridet/` beside the file lets that command replace it later.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(
            f"{path} would hold CSV, not a workbook. End --out with .csv, which spreadsheets open."
        )
    receipt = path.parent / HIDDEN / "files" / f"{path.name}.json"
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        _refuse_inputs([path], _input_files(inputs))
        if reason := _reason_to_keep(path, receipt, command):
            raise InputError(f"{path} exists, and {reason}. Move it away, or choose another --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if reason := _reason_to_keep(path, receipt, command):
                _keep(path, reason)
            if command:
                receipt.parent.mkdir(parents=True, exist_ok=True)
            written = {"format_version": FORMAT_VERSION, "command": command, "checksum": checksum(partial)}
            partial.replace(path)
            if command:
                write_json(receipt, written)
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
    return read_ledger(folder).get(command, {}).get("time")


def published_files(folder: Path, command: str) -> list[str]:
    """What `command` last wrote, as paths relative to `folder`."""
    return read_ledger(folder).get(command, {}).get("files", [])


def is_untouched(folder: Path, command: str, name: str) -> bool:
    """Whether the file `name` of `folder` is still as `command` wrote it."""
    written = read_ledger(folder).get(command, {}).get("checksums", {}).get(name)
    return (folder / name).exists() and matches(folder / name, written)


def _amended(earlier: dict[str, Any] | None, entry: dict[str, Any]) -> dict[str, Any]:
    if earlier is None:
        return entry
    return entry | {
        "files": _in_order({*earlier["files"], *entry["files"]}),
        "checksums": earlier["checksums"] | entry["checksums"],
        "time": entry["time"] if FINISH_MARK in entry["files"] else earlier["time"],
    }


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Could not finish writing {path}: {error}. Earlier results are unchanged. "
        "Check the free space and your right to write there, or choose another --out."
    )


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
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


def _staged_names(stage: Path) -> list[str]:
    """Every file, with a Zarr store counted as one."""
    names = []
    for parent, folders, files in os.walk(stage):
        stores = [name for name in folders if name.endswith(".zarr")]
        folders[:] = set(folders) - set(stores)
        names += [(Path(parent) / name).relative_to(stage).as_posix() for name in files + stores]
    return _in_order(names)


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == FINISH_MARK, name))


def _input_files(inputs: InputPaths) -> list[Path]:
    """A folder stands for what it holds, but a run also holds results that nothing reads."""
    files = []
    for given in filter(None, inputs):
        path = Path(given).expanduser()
        for match in [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True)):  # noqa: PTH207
            files += [match, *([] if (match / FINISH_MARK).exists() else match.glob("*"))]
    return files


def _refuse_inputs(paths: Iterable[Path], inputs: list[Path]) -> None:
    for path in filter(Path.exists, paths):
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is one of the inputs and would be lost. Choose another --out.")


def _refuse_foreign(folder: Path, command: str, names: Iterable[str]) -> None:
    own = set(published_files(folder, command))
    own |= {name for entry in read_ledger(folder).values() for name in entry["files"] if name in SHARED}
    for name in names:
        if name not in own and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and `gridet {command}` did not write it. "
                "Move it away, or choose another --out."
            )


def _reason_to_keep(path: Path, receipt: Path, command: str | None) -> str | None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    written = read_json(receipt) if command and receipt.exists() else None
    if written is None or written["command"] != command:
        return "this command did not write it"
    return None if matches(path, written["checksum"]) else "it was changed after gridet wrote it"


def _keep(path: Path, reason: str) -> None:
    names = (f"{path.stem}-kept{f'-{count}' * (count > 1)}" for count in itertools.count(1))
    kept = path.rename(next(other for other in map(path.with_stem, names) if not other.exists()))
    sys.stderr.write(f"Kept the earlier {path} as {kept.name}, since {reason}.\n")


def _finish_moves(folder: Path) -> None:
    journal, stage = folder / HIDDEN / "journal.json", folder / HIDDEN / "stage"
    if not journal.exists():
        return
    upgrade_ledger(folder)
    entry, ledger = read_json(journal), read_ledger(folder)
    command = entry.pop("command")
    waiting = [name for name in entry["files"] if (stage / name).exists()]
    arrived = set(entry["files"]) - set(waiting)
    # All old files go before a new one comes, so the folder never mixes two runs.
    for name in [*reversed(published_files(folder, command)), *waiting]:
        path = folder / name
        inside = name in waiting or path.parent.resolve().is_relative_to(folder.resolve())
        if name in arrived or not inside or not path.exists():
            continue
        writers = [each for each in ledger.values() if name in each["files"]]
        if any(matches(path, writer["checksums"].get(name)) for writer in writers):
            _remove(path)
        else:
            _keep(path, "it was changed after gridet wrote it" if writers else "gridet did not write it")
    for name in waiting:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(folder / name)
    write_ledger(folder, ledger | {command: entry})
    journal.unlink()
    _remove(stage)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
