"""The shared store of downloads. A file enters it only once it has been read without fault."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import pandas as pd
from filelock import FileLock
from rasterio.errors import RasterioError

from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.progress import track
from gridet.sources import recent
from gridet.sources.client import Client, range_headers, require_start
from gridet.sources.service import Absent, Broken, PastEnd, Service, SourceError

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK = 2**16
LOCKS = 64
# What libraries raise on a body that is cut short, garbled, or another kind of file.
UNREADABLE = (Broken, ValueError, LookupError, TypeError, EOFError, RasterioError, zipfile.error, zlib.error)


class Store:
    """One service's cached files. Each base address has its own folder, so a test server's stay apart."""

    def __init__(self, client: Client, service: Service) -> None:
        self.client, self.service = client, service
        origin = hashlib.sha256(client.addresses(service)[0].encode()).hexdigest()[:8]
        self.folder = client.settings.cache.expanduser() / f"{service.key}-{origin}"

    def get(
        self,
        name: str,
        make: Callable[[str, Path], object],
        read: Callable[[Path], Result],
        optional: bool = False,
        until: pd.Timestamp | None = None,
    ) -> Result:
        """`read(file)`. Unless the cache holds a sound file, `make(base address, path)` first writes one.

        `name` is gridet's own, never a server's. If the file is `optional`, this may raise `Absent`.
        `until` is the last day that is wanted of a file that grows or is revised. A copy that was saved while
        that day was provisional is fetched again, and serves only if that fails.
        """
        path = self.folder / name
        partial, absent = path.with_name(f"partial-{name}"), path.with_name(f"absent-{name}")

        def attempt(base: str) -> Result:
            make(base, partial)
            try:
                result = read(partial)
            except UNREADABLE as error:
                partial.unlink()
                raise Broken(str(error) if isinstance(error, Broken) else "the reply is damaged") from error
            partial.replace(path)
            _stamp(path)
            return result

        def settled(file: Path) -> bool:
            return file.exists() and (until is None or _saved(file) > until + recent.SETTLING)

        def obtain() -> Result:
            if optional and settled(absent) and not path.exists():
                raise Absent(name)
            kept = []
            if path.exists():
                try:
                    kept.append(read(path))
                except UNREADABLE:
                    path.unlink()
            if settled(path):
                return kept[0]
            try:
                return self.client.persist(self.service, name, attempt, optional)
            except SourceError as error:
                if kept:
                    self.client.give_up(
                        self.service, error, "An earlier download serves, and may be outdated."
                    )
                    return kept[0]
                if isinstance(error, Absent) and error.certain:
                    absent.touch()
                    _stamp(absent)
                raise

        with self._locked(name):
            result = obtain()
        self.client.used.add(self.service.title)
        return result

    def download(
        self,
        name: str,
        location: str,
        read: Callable[[Path], Result],
        *,
        headers: Mapping[str, str] | None = None,
        optional: bool = False,
        until: pd.Timestamp | None = None,
    ) -> Result:
        """`get` for the small file at `location` under the base address."""

        def make(base: str, path: Path) -> None:
            with self.client.request(self.service, f"{base}/{location}", headers) as reply:
                path.write_bytes(reply.content)

        return self.get(name, make, read, optional, until)

    def download_if_there(
        self, name: str, location: str, read: Callable[[Path], Result], until: pd.Timestamp | None = None
    ) -> Result | None:
        """`download` for a file that the run can do without: None if it is absent, or fails."""
        try:
            return self.download(name, location, read, optional=True, until=until)
        except SourceError as error:
            if not isinstance(error, Absent):
                self.client.give_up(self.service, error)
            return None

    def download_archive(
        self, name: str, location: str, read: Callable[[Path], Result], md5: str | None = None
    ) -> Result:
        """`get` for a large zip file: resumed where it broke off, and checked as a whole."""

        def make(base: str, path: Path) -> None:
            with suppress(PastEnd):  # an earlier run got the last byte, and was stopped
                self._append(f"{base}/{location}", path)
            if not _is_whole(path, md5):
                path.unlink(missing_ok=True)
                raise Broken("the file fails its checksum")

        return self.get(name, make, read)

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`map` on as many threads as the service allows, with a progress bar."""
        return track(thread_map(function, items, self.service.connections), self.service.title, len(items))

    def _append(self, url: str, path: Path) -> None:
        done = path.stat().st_size if path.exists() else 0
        with self.client.request(self.service, url, range_headers(done) if done else None) as reply:
            resumed = reply.status_code == 206
            if resumed:
                require_start(reply, done)
            length = reply.headers.get("Content-Length", "")
            chunks: Iterable[bytes] = reply.iter_content(CHUNK)
            with path.open("ab" if resumed else "wb") as file:
                file.writelines(track(chunks, self.service.title, int(length) / CHUNK if length else None))

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Lock the file `name`, so that other runs wait and do not download it too."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".lock-{zlib.crc32(name.encode()) % LOCKS}"):
                yield
        except OSError as error:
            raise InputError(
                f"Cannot use the cache in {self.folder.parent}: {error}. Free some space, or choose another "
                "--cache."
            ) from error


def _stamp(path: Path) -> None:
    """Date the file by this machine's clock, since a shared disk's clock may differ."""
    os.utime(path, (recent.now().timestamp(),) * 2)


def _saved(path: Path) -> pd.Timestamp:
    return pd.Timestamp(path.stat().st_mtime, unit="s")


def _is_whole(path: Path, md5: str | None) -> bool:
    """Whether an archive passes its published checksum, or else the checksums of its own members."""
    if not path.exists():
        return False
    if md5:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == md5
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (*UNREADABLE, OSError):
        return False
