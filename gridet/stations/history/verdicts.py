"""Checks of whole spans and stations. A fault that neighbours confirm is removed; any other stops the run.

A span is removed only if the baseline and the earlier months show the fault. One that only later months
reveal stops the run too, because removing it would change months that were already mapped.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gridet.errors import InputError
from gridet.stations.history.levels import Levels
from gridet.stations.history.misplaced import misplaced
from gridet.stations.history.months import Months
from gridet.stations.history.scales import SCALES, comparable
from gridet.stations.history.shifts import Shifts
from gridet.stations.history.signatures import (
    BLANKS_FOR_ZEROS,
    PROOF,
    ZEROS_FOR_GAPS,
    blank_dry_months,
    signatures,
)
from gridet.stations.history.spans import faulty_months
from gridet.stations.neighbours import Neighbours
from gridet.stations.records import Records, runs
from gridet.variables import WEATHER

MOST_LISTED = 5
# A record with fewer sound months than this cannot give the normals to fill a faulty span five times as long.
FEWEST_LEFT = 36


class Span(NamedTuple):
    """The faulty `months` of one station's variable, and those that neighbours confirm, as masks."""

    station: int
    months: np.ndarray
    cause: str
    evidence: np.ndarray
    settled: np.ndarray


class Doubt(NamedTuple):
    """A fault that stops the run. `name` is a variable, or "place"."""

    name: str
    stations: list[int]
    months: np.ndarray
    cause: str


def judge_records(records: Records, neighbour_km: float) -> None:
    """Set faulty spans and misplaced stations aside, or raise `InputError`."""
    months = Months(records)
    means = records.for_each(months.means, records.present(*SCALES, "pressure"))
    _judge_places(months, means)
    judged = records.for_each(
        lambda name: _judge(months, name, means[name], neighbour_km), records.present(*SCALES)
    )
    if doubts := [doubt for _, found in judged.values() for doubt in found]:
        raise InputError(_explain(months, doubts))
    for name, (spans, _) in judged.items():
        _set_aside(months, name, spans)


def _judge_places(months: Months, means: dict[str, np.ndarray]) -> None:
    records = months.records
    accepted = records.accepted("place")

    def wrong_in(together: slice) -> dict[int, str]:
        return {
            station: sign
            for station, sign in misplaced(months, means, together).items()
            if not accepted[station]
        }

    wrong = wrong_in(months.whole)
    early = wrong if months.together == months.whole else wrong_in(months.together)
    opened = np.count_nonzero(records.offsets[:-1] < records.origin + records.baseline.stop)
    doubted = wrong | early if 2 * len(early) > opened else {s: wrong[s] for s in wrong if s not in early}
    if doubted:
        raise InputError(
            _explain(months, [Doubt("place", [s], np.empty(0), sign) for s, sign in doubted.items()])
        )
    for station, sign in early.items():
        rows = np.arange(*records.offsets[station : station + 2])
        for name in records.present(*WEATHER):
            records.remove(name, rows, f"record: the place is wrong; {sign}")
        records.inside[rows] = False
        for values in means.values():
            values[station] = np.nan
        name = records.names[station]
        records.notes.append(
            f"Station {name} is set aside, as {sign}. If its place is right, give --accept {name}:place."
        )


def _judge(
    months: Months, name: str, means: np.ndarray, neighbour_km: float
) -> tuple[list[Span], list[Doubt]]:
    """The spans of `name` to set aside, and those that stop the run."""
    accepted = months.records.accepted(name)
    if accepted.all():
        return [], []
    find = partial(
        _faulty_spans, months, name, means, signatures(months, name, means), neighbour_km, accepted
    )
    seen, doubts = find(months.whole)
    if months.together == months.whole:
        early = seen
    else:
        early = find(months.together)[0] if months.together.stop else []
    spans = [span._replace(months=span.settled) for span in early if span.settled.any()]
    gone = np.zeros(months.shape, bool)
    for span in spans:
        gone[span.station] |= span.months
    known = ~np.isnan(means) & (np.arange(months.shape[1]) < months.together.stop)
    for index, span in enumerate(spans):
        rest = known[span.station] & ~gone[span.station]
        if 0 < rest.sum() < min(FEWEST_LEFT, (known[span.station] & span.months).sum() / 5):
            gone[span.station] |= rest
            spans[index] = span._replace(months=span.months | rest)
    for span in seen:
        left = span.months & ~gone[span.station]
        # After the baseline, a fault's first months are let through until there is enough evidence.
        if span.evidence[left].sum() > 2 or (left == span.months).all():
            doubts.append(Doubt(name, [span.station], left, span.cause))
    return spans, doubts


def _faulty_spans(
    months: Months,
    name: str,
    means: np.ndarray,
    signs: dict[str, np.ndarray],
    neighbour_km: float,
    accepted: np.ndarray,
    together: slice,
) -> tuple[list[Span], list[Doubt]]:
    """Each station's faulty spans, and those of the network as a whole, by the months judged `together`."""
    values = comparable(months, name, means)
    neighbours = Neighbours(months.records, name, neighbour_km, ~np.isnan(values[:, together]).all(axis=1))
    spans: list[Span] = []

    def add(evidence: np.ndarray, witnessed: np.ndarray, cause: Callable[[int, np.ndarray], str]) -> None:
        evidence = evidence * ~accepted[:, None]
        faulty = faulty_months(evidence, together.stop)
        if not faulty.any():
            return
        settled = faulty_months(np.where(witnessed, evidence, evidence.clip(max=0)), together.stop)
        for station, span in _each_span(faulty):
            spans.append(
                Span(station, span, cause(station, span), evidence[station], span & settled[station])
            )

    for cause, evidence in signs.items():
        faulty = faulty_months(evidence * ~accepted[:, None], together.stop)
        if faulty.any():
            sound = ~np.isnan(means) & ~faulty
            witnessed = neighbours.total(sound) > neighbours.total(faulty)
            add(evidence, witnessed, partial(_always, cause))
            values[faulty] = np.nan
    if name == "precip" and months.records.step == "month" and together == months.whole:
        # Where neighbours reported, a blank dry month is filled with little rain, and so does no harm.
        unhelped = neighbours.total(~np.isnan(values)) == 0
        add(blank_dry_months(months) * unhelped, ~unhelped, partial(_always, BLANKS_FOR_ZEROS))

    levels = Levels(months, name, values, neighbours, together)
    for station in np.flatnonzero(levels.contradicted & ~accepted).tolist():
        known = ~np.isnan(months.lengths[station])
        cause = levels.cause(station)
        spans.append(Span(station, known, cause, known * PROOF, known & levels.confirmed[station]))
    shifts = Shifts(name, values, levels)
    by_kind, witnessed, shared = shifts.evidence(neighbours, together.stop)
    doubts, judged = [], np.flatnonzero(~accepted & ~levels.contradicted)
    for kind, own in by_kind.items():
        cause_of = partial(_always, ZEROS_FOR_GAPS) if kind == "zero" else shifts.cause
        add(own * ~levels.contradicted[:, None], witnessed, cause_of)
        for _, span in _each_span(faulty_months(shared[kind], together.stop)):
            stations = judged[~np.isnan(values[judged][:, span]).all(axis=1)].tolist()
            if len(stations) > 1:
                causes = [cause_of(station, span) for station in stations[:50]]
                doubts.append(Doubt(name, stations, span, max(causes, key=causes.count)))
    return spans, doubts


def _always(cause: str, station: int, months: np.ndarray) -> str:
    return cause


def _each_span(faulty: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each run of `faulty` months, as its station and a mask of months."""
    count = faulty.shape[1]
    for start, stop in zip(*runs(faulty.ravel(), np.arange(len(faulty) + 1) * count), strict=True):
        station, first = divmod(int(start), count)
        yield station, (np.arange(count) >= first) & (np.arange(count) < first + stop - start)


def _set_aside(months: Months, name: str, spans: list[Span]) -> None:
    records, told = months.records, []
    for span in spans:
        rows = months.rows(span.station, span.months)
        rows = rows[~np.isnan(records.values[name][rows])]
        records.remove(name, rows, f"record: unlike its neighbours'; likely {span.cause}")
        if len(rows := rows[records.is_shown(rows)]):
            first, last = records.calendar[records.tick[rows[[0, -1]]]]
            station = records.names[span.station]
            late = records.tick[rows[0]] >= records.baseline.stop
            told.append(
                f"The {name} of station {station} is set aside from {first:%Y-%m} to {last:%Y-%m}: likely "
                f"{span.cause}. If it is right, give --accept {station}:{name}."
                + " It may have begun sooner; a --baseline that reaches it would judge those months too."
                * bool(late)
            )
    records.notes += _first_few(told)


def _first_few(sentences: list[str]) -> list[str]:
    more = len(sentences) - MOST_LISTED
    return sentences[:MOST_LISTED] + [f"There are {more:,} more of the kind."] * (more > 0)


def _explain(months: Months, doubts: list[Doubt]) -> str:
    """One sentence for each variable and cause."""
    records, groups, sentences = months.records, dict[tuple[str, str], list[Doubt]](), []
    for doubt in doubts:
        groups.setdefault((doubt.name, doubt.cause), []).append(doubt)
    for (name, cause), group in groups.items():
        stations = np.unique(np.concatenate([doubt.stations for doubt in group]))
        option = f"--accept {records.names[stations[0]]}:{name}" if len(stations) == 1 else f"--accept {name}"
        if name == "place":
            fault = f"The place of {records.naming(stations)} cannot be right, as {cause}"
        else:
            present = ~np.isnan(months.lengths[stations]).all(axis=0)
            doubted = np.any([doubt.months for doubt in group], axis=0)
            faulty = np.flatnonzero(doubted & present if (doubted & present).any() else doubted)
            span = f"from {months.label(faulty[0])} to {months.label(faulty[-1])}"
            fault = f"The {name} of {records.naming(stations)} looks wrong {span}: likely {cause}"
        sentences.append(f"{fault}. Correct the table, or give {option} if it is right.")
    hint = "`gridet stations` sets aside what neighbours can settle, and its table serves here."
    return "\n".join(_first_few(sentences) + [hint] * (records.row_by_row and len(records.names) > 1))
