"""What is known of a service before it is asked, and how it can fail."""

from dataclasses import dataclass

from gridet.errors import InputError

Years = tuple[int, int]


@dataclass(frozen=True)
class Service:
    """`key` names its base address; `connections` and `per_minute` are the limits that gridet keeps to.

    `way_around` tells the user how to go on if it keeps failing, and `stand_in` what gridet does by itself.
    `credit` is what a report says of it.
    """

    key: str
    title: str
    terms: str
    connections: int = 4
    per_minute: int | None = None
    way_around: str = ""
    stand_in: str = ""
    credit: str = ""


class SourceError(InputError):
    """A service did not deliver. `what` is the message without its advice."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(f"{what} {advice}".strip())
        self.what = what


class Absent(SourceError):
    """HTTP 404. `certain` says that the service's storage said so, not just any web server."""

    certain = False


class Refused(SourceError):
    """HTTP 401 or 403."""


class Broken(Exception):
    """A reply that is not what was asked for. Asking again, `wait` seconds later or more, may help."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class PastEnd(Broken):
    """HTTP 416: the file ends before the part that was asked for."""


def overlap(years: Years, offered: Years) -> Years | None:
    first, last = max(years[0], offered[0]), min(years[1], offered[1])
    return (first, last) if first <= last else None


def lacking(years: Years, offered: Years) -> str:
    """The asked years that are not offered, as "1975-1981 and 2023"; empty if there are none."""
    outside = (overlap(years, (0, offered[0] - 1)), overlap(years, (offered[1] + 1, 9999)))
    return " and ".join(span_text(span) for span in outside if span)


def span_text(years: Years) -> str:
    return "-".join(map(str, dict.fromkeys(years)))
