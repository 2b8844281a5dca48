"""The inputs that an update reads: those it is given, or else the run's own, wherever they now lie."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from gridet.config import load_config
from gridet.mapping import Run
from gridet.mapping.run.provenance import files_of, input_entries
from gridet.tables.sheets.opening import find_files

GROWING = ("stations", "gridded_weather", "ndvi", "rain")


@dataclass(frozen=True)
class GivenInput:
    """`content` is a tuple of paths, or an object. `entries` are its lines for run.json.

    One that is not `named` by the user, to this update or the last, was found in the run's own record.
    """

    content: Any
    entries: list[dict[str, str]]
    named: bool = False

    @classmethod
    def of(cls, role: str, content: Any) -> Self:
        if not isinstance(content, tuple):
            return cls(content, input_entries((), {role: content}))
        content = tuple(path.expanduser().absolute() for path in content)
        if role == "stations":
            files = list(find_files(content))
        else:
            files = [file for path in content for file in files_of(path)]
        return cls(content, input_entries(((role, file) for file in files), {}))

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.content if isinstance(self.content, tuple) else ()

    def among(self, entries: Sequence[Mapping[str, str]]) -> bool:
        """Whether all of it is, to the byte, among the `entries` of a run.json."""
        known = {entry.get("sha256") or entry["token"] for entry in entries}
        return all((entry.get("sha256") or entry["token"]) in known for entry in self.entries)


def choose_sources(run: Run, given: Mapping[str, Any]) -> dict[str, GivenInput]:
    """For each input that is not `given`: the run's files if they have changed, else the last update's."""
    asked, sources = load_config(**given), {}
    for role in GROWING:
        if getattr(asked, role):
            sources[role] = replace(GivenInput.of(role, asked.source(role)), named=True)
            continue
        own = GivenInput.of(role, paths) if (paths := located(run, getattr(run.settings, role))) else None
        last = located(run, list(map(Path, run.record.get("last_given", {}).get(role, ()))))
        if last and last != paths and (own is None or own.among(run.record["inputs"])):
            own = replace(GivenInput.of(role, last), named=True)
        if own:
            sources[role] = own
    return sources


def located(run: Run, paths: Sequence[Path]) -> tuple[Path, ...]:
    """Where the `paths` of the run's settings lie now; nothing if any is gone."""
    here = run.folder.resolve()
    starts = [*here.parents, Path.cwd()]
    if folders := run.record.get("folders"):
        work, then = Path(folders["work"]), Path(folders["run"])
        # A run that has moved may have taken its inputs along.
        starts = [here / os.path.relpath(work, then)] * (work.anchor == then.anchor) + [work]
    for start in starts:
        found = tuple(Path(os.path.normpath(start / path.expanduser())) for path in paths)
        if all(path.exists() or glob.glob(str(path), recursive=True) for path in found):  # noqa: PTH207
            return found
    return ()
