"""Numbers and lists as a reader expects them in a sentence."""

import calendar
import math
import re
from collections.abc import Iterable

SIGNIFICANT = 0.05
UNKNOWN = "–"
NO_BREAK = "\N{NO-BREAK SPACE}"
ADVICE = re.compile(r"(?<![\w-])--[a-z]|`|\bchanges\.csv")
VARIABLE_NAMES = {
    "et": "ET",
    "eto": "reference ET",
    "model_et": "the station model's ET",
    "precip": "rain",
    "tmean": "mean temperature",
    "tmax": "highest temperature",
    "tmin": "lowest temperature",
    "rh": "humidity",
    "vapour_pressure": "vapour pressure",
    "ee": "equilibrium evaporation",
    "epa": "Penman evaporation",
    "beta_c": "βc",
    "ndvi": "NDVI",
    "extra_water": "other water",
    "tdew": "dew point",
    "lon": "longitude",
    "lat": "latitude",
}


def number(value: float, decimals: int | None = 0, sign: str = "") -> str:
    """With `decimals` of None, about three significant digits."""
    if not math.isfinite(value):
        return UNKNOWN
    if decimals is None:
        decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    sign = sign if round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def signed(value: float, decimals: int | None = 0) -> str:
    return number(value, decimals, "+")


def rough(value: float) -> str:
    return number(value, None)


def percent(share: float) -> str:
    """A share that is nearly nothing, or nearly all, is not rounded to it."""
    if 0 < share < 0.005:
        return "under 1%"
    if 0.995 <= share < 1 - 1e-6:
        return "over 99%"
    return f"{share:.0%}" if math.isfinite(share) else UNKNOWN


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


def p_phrase(p: float) -> str:
    return (f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}").replace(" ", NO_BREAK)


def month(text: str) -> str:
    """`2018-12` as December 2018."""
    return f"{calendar.month_name[int(text[5:7])]} {text[:4]}"


def variable(name: str) -> str:
    return VARIABLE_NAMES.get(name, name.replace("_", " "))


def for_reader(note: str) -> str:
    """A note from the terminal, without the advice on commands and files that only a user can follow.

    >>> for_reader("Wind is taken as measured at 10 m. State another height with --wind-height.")
    'Wind is taken as measured at 10 m.'
    >>> for_reader("A filled month has no index; --most-filled 1 computes it. It was 2 degC warmer.")
    'A filled month has no index. It was 2 °C warmer.'
    """
    sentences = []
    for sentence in re.split(r"(?<=\.) (?=[^a-z])", re.sub(r" \(see \S+\.\w+\)", "", note)):
        clauses = [clause for clause in sentence.split("; ") if not ADVICE.search(clause)]
        sentences += ["; ".join(clauses).removesuffix(".") + "." * sentence.endswith(".")] * bool(clauses)
    text = " ".join(sentences).replace("degC", "°C")
    # Months added up over stations are no span of time, so call them station-months.
    return re.sub(r"(in [\d,]+) (months|days) at (all|\d)", r"\1 station-\2, at \3", text)


def file_name(caption: str) -> str:
    """A caption's first words, as the name of the file that holds its numbers."""
    return "-".join(re.findall(r"\w+", re.split(r"[.:] ", caption.lower().replace("'", ""))[0])[:8])


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(words: Iterable[str]) -> str:
    *most, last = list(words) or [""]
    return f"{', '.join(most)} and {last}" if most else last
