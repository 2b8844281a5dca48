"""Which analyses a run folder holds, and which of them belong to the run that is there now."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gridet.publishing import published_at, recover

# By command, in the order of the page.
TITLES = {
    "balance": "Water use",
    "trend": "Trends",
    "attribute": "Causes",
    "explain": "Drivers",
    "scenario": "What if",
    "compare": "Comparison",
    "validate": "Validation",
    "forecast": "Forecast",
    "drought": "Drought",
}
# The commands that cannot run without an option.
NEEDS = {
    "scenario": "--temperature, --rain-factor, --ndvi-change, --landcover or --irrigated",
    "compare": "--gleam, --gldas, --terraclimate, --reference or --tower",
}


@dataclass(frozen=True)
class Analysis:
    """`name` is its command and its folder. It is stale if it was made before the run."""

    name: str
    state: Literal["current", "stale", "missing", "unreadable"]

    @property
    def title(self) -> str:
        return TITLES[self.name]

    @property
    def absence(self) -> str:
        """Why the report lacks it, and the fix, for the terminal."""
        command = f"`gridet {self.name} RUN`" + (f" with {NEEDS[self.name]}" if self.name in NEEDS else "")
        return {
            "missing": f"It has not been run. Run {command}.",
            "stale": f"{self.name}/ is from an earlier run, so it was left out. Run {command} again.",
            "unreadable": f"A file in {self.name}/ is missing or damaged. Run {command} again.",
        }[self.state]


def find_analyses(folder: Path | str) -> list[Analysis]:
    """The state of every analysis of the run in `folder`."""
    folder = Path(folder)
    run_time, found = published_at(folder, "simulate") or 0.0, []
    for name in TITLES:
        recover(folder / name)
        time = published_at(folder / name, name)
        found.append(Analysis(name, "missing" if time is None else "stale" if time < run_time else "current"))
    return found
