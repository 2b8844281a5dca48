"""Zip files in a Zenodo deposit: downloaded whole, or a member at a time by range requests."""

import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from propcache import cached_property

from gridet.sources.cache import UNREADABLE, Store
from gridet.sources.service import Broken, SourceError

Result = TypeVar("Result")

TAIL_BYTES = 2**17
# A member's own header can be longer than its entry in the directory.
HEADER_ROOM = 2**10
LARGEST_MEMBER = 2**28


class Archive:
    """One zip file. Members are found by base name, and their names are never used as paths."""

    def __init__(self, store: Store, deposit: int, name: str) -> None:
        self._store, self._deposit, self._name = store, deposit, name
        self._location = f"records/{deposit}/files/{name}?download=1"
        self._path = store.folder / name
        self._tail = b""

    def download(self) -> None:
        self._store.download_archive(
            self._name, self._location, lambda path: zipfile.ZipFile(path).close(), self._facts[1]
        )

    def read(self, member: str, read: Callable[[bytes], Result]) -> Result:
        """`read(the member's bytes)`, from the whole archive if the cache holds it."""
        if self._path.exists():
            try:
                with zipfile.ZipFile(self._path) as archive:
                    content = archive.read(self._find(archive, member))
            except SourceError:
                raise
            except UNREADABLE:
                self._path.unlink(missing_ok=True)  # damaged on the disk
            else:
                try:
                    return read(content)
                except UNREADABLE as error:
                    raise SourceError(f"{member} in {self._path} cannot be read: {error}.") from error
        size = self._facts[0]
        return self._store.get(
            f"{member}.zip",
            lambda base, path: self._save_member(f"{base}/{self._location}", size, member, path),
            lambda path: read(zipfile.Path(path, member).read_bytes()),
        )

    @cached_property
    def _facts(self) -> tuple[int, str]:
        """The published size and MD5."""

        def read(path: Path) -> tuple[int, str]:
            entry = {file["key"]: file for file in json.loads(path.read_bytes())["files"]}[self._name]
            return int(entry["size"]), entry["checksum"].removeprefix("md5:")

        return self._store.download(f"{self._deposit}.json", f"api/records/{self._deposit}", read)

    def _find(self, archive: zipfile.ZipFile, member: str) -> zipfile.ZipInfo:
        for entry in archive.infolist():
            if entry.filename.rpartition("/")[2] == member and entry.file_size <= LARGEST_MEMBER:
                return entry
        raise SourceError(f"{self._name} lacks {member}.")

    def _save_member(self, url: str, size: int, member: str, path: Path) -> None:
        def part(start: int, stop: int) -> bytes:
            return self._store.client.read_range(self._store.service, url, start, min(stop, size))

        start = max(size - TAIL_BYTES, 0)
        tail = self._tail or part(start, size)
        remote = _Parts(size, {start: tail})
        try:
            with zipfile.ZipFile(remote) as archive:
                entry = self._find(archive, member)
                self._tail, start = tail, entry.header_offset
                remote.parts[start] = part(start, start + HEADER_ROOM + entry.compress_size)
                content = archive.read(entry)  # this checks the member's CRC
        except (SourceError, Broken):
            raise
        except UNREADABLE as error:
            self._tail = b""
            raise Broken("the reply fails its checksum") from error
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as saved:
            saved.writestr(member, content)


class _Parts(io.RawIOBase):
    """A file of which only some parts were downloaded. They are keyed by their starting byte."""

    def __init__(self, size: int, parts: dict[int, bytes]) -> None:
        self._size, self.parts, self._position = size, parts, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        stop = self._size if size < 0 else self._position + size
        stretches = [
            part[self._position - start : stop - start]
            for start, part in self.parts.items()
            if start <= self._position
        ]
        content = max(stretches, key=len, default=b"")
        self._position += len(content)
        return content
