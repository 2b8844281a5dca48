"""Which command wrote each file of a folder, and whether the file is still as it was written."""

import json
import zlib
from pathlib import Path
from typing import Any, TypedDict

from gridet.errors import InputError

HIDDEN = ".gridet"
FORMAT_VERSION = 2
# Larger files are read again only if their time has changed, as it does in a copy.
ALWAYS_READ_BYTES = 2**26
# What QGIS and file managers leave in a Zarr store that they have only looked at.
LITTER = (".aux.xml", ".DS_Store", "Thumbs.db")
SLOWEST_COPY = 1e7  # bytes a second


class Checksum(TypedDict):
    """Of a file or a Zarr store. CRC-32 is quick, and edits are accidents, not attacks."""

    size: int
    modified: int
    crc32: int


def checksum(path: Path) -> Checksum:
    crc = 0
    for part in _parts(path):
        with part.open("rb") as file:
            while block := file.read(2**20):
                crc = zlib.crc32(block, crc)
    size, modified = _size_and_time(path)
    return {"size": size, "modified": modified, "crc32": crc}


def matches(path: Path, written: Checksum | None) -> bool:
    """Whether `path` still holds what it held when `written` was taken."""
    size, modified = _size_and_time(path)
    if written is None or size != written["size"]:
        return False
    unread = size > ALWAYS_READ_BYTES and modified == written["modified"]
    return unread or checksum(path)["crc32"] == written["crc32"]


def read_ledger(folder: Path) -> dict[str, Any]:
    """For each command: its `files`, the `time` at which it finished and, from version 2, `checksums`."""
    path = folder / HIDDEN / "ledger.json"
    return read_json(path)["commands"] if path.exists() else {}


def write_ledger(folder: Path, commands: dict[str, Any]) -> None:
    write_json(folder / HIDDEN / "ledger.json", {"format_version": FORMAT_VERSION, "commands": commands})


def upgrade_ledger(folder: Path) -> None:
    """Give a ledger of version 1 the checksums of the files that seem untouched."""
    ledger = read_ledger(folder)
    older = [entry for entry in ledger.values() if "checksums" not in entry]
    if not older:
        return
    # A copy gives every file a new time, near the ledger's own, and an edit stands out after them.
    stamped = (folder / HIDDEN / "ledger.json").stat().st_mtime
    copied = stamped > max(entry["time"] for entry in ledger.values()) + 0.1
    for entry in older:
        found = {name: checksum(folder / name) for name in entry["files"] if (folder / name).exists()}
        copying = 1 + sum(each["size"] for each in found.values()) / SLOWEST_COPY
        latest = stamped + copying if copied else entry["time"]
        entry["checksums"] = {
            name: each
            for name, each in found.items()
            if each["modified"] / 1e9 <= latest and not _saved_by_qgis(folder / name)
        }
    write_ledger(folder, ledger)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, or choose another --out.") from error


def write_json(path: Path, content: dict[str, Any]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(content, indent=1), encoding="utf-8")
    partial.replace(path)


def _parts(path: Path) -> list[Path]:
    parts = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [part for part in parts if part.is_file() and not part.name.endswith(LITTER)]


def _size_and_time(path: Path) -> tuple[int, int]:
    stats = [part.stat() for part in _parts(path)]
    return sum(stat.st_size for stat in stats), max((stat.st_mtime_ns for stat in stats), default=0)


def _saved_by_qgis(path: Path) -> bool:
    return path.suffix == ".qgs" and b"saveDateTime=" in path.read_bytes()
