"""The names that columns go by, and what a column's heading says."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from gridet.units import is_unit_of


def _qualified(names: str, statistic: str) -> str:
    return " ".join(f"{name}{statistic} {statistic}{name}" for name in names.split())


def _means(names: str) -> str:
    return f"{names} {_qualified(names, 'mean')}"


_TEMPERATURE = "t ta tair temp tmp tem tas temperatura temperatur"
_HUMIDITY = "rh hr hum relhum rhu rhum hurs humedad"
STATION_NAMES = "stationname sitename name nombre location place city 站名 台站名称"

# Spelled as `_key` leaves them. Of several columns for `station` or `date`, the earliest here is read.
_ALIASES = {
    "station": "station stationid stationsid stationcode stationno stationnumber stn stnid staid sid site "
    "siteid sitecode siteno wmo wmoid indicativo estacion 站号 区站号 台站号 站点 id code point gauge "
    f"{STATION_NAMES}",
    "date": "date yyyymmdd yyyymm yearmonth datum messdatum fecha data obsdate datetime timestamp "
    "timestampstart localdate dates 日期 time 时间 period",
    "year": "year yr yyyy yy ano anio annee jahr jaar 年 年份",
    "month": "month mon mo mm mes mois monat maand 月 月份",
    "day": "day dy dd dayofmonth dom dia jour tag dag 日",
    "day_of_year": "doy dayyear yday jday julianday julian",
    "lon": "lon long lng longitude longitud geolaenge 经度",
    "lat": "lat latitude latitud geobreite 纬度",
    "elevation": "elevation elev alt altitude altitud height stationshoehe hoehe 海拔 海拔高度 高程",
    "precip": "precip precipitation prcp prec pre pr pcp ppt rr rain rainfall prectot prectotcorr "
    "precipitacion lluvia niederschlag p 降水 降水量 降雨量",
    "tmean": f"{_means(_TEMPERATURE)} tm tg tmed 气温 平均气温",
    "tmax": f"{_qualified(_TEMPERATURE, 'max')} tx tmx 最高气温 日最高气温",
    "tmin": f"{_qualified(_TEMPERATURE, 'min')} tn tmn 最低气温 日最低气温",
    "rh": f"{_means(_HUMIDITY)} 相对湿度 平均相对湿度",
    "rhmax": _qualified(_HUMIDITY, "max"),
    "rhmin": f"{_qualified(_HUMIDITY, 'min')} 最小相对湿度",
    "vapour_pressure": f"{_means('vapourpressure ea vp vap')} actualvapourpressure 水汽压 平均水汽压",
    "dewpoint": _means("dewpoint dewpointtemp dew dewp tdew t2mdew td dpt dwpt"),
    "wind": f"{_means('wind windspeed windspd ws wspd wdsp wnd awnd sfcwind')} uz ff viento 风速 平均风速",
    "wind_height": "windheight anemometerheight",
    "pressure": f"{_means('pressure pres press prs stationpressure surfacepressure')} atmosphericpressure "
    "barometricpressure ps pa stp presion luftdruck 气压 本站气压 平均气压 平均本站气压",
    "sunshine": "sunshine sunshinehours sunshineduration sun sunhours ssd tsun 日照 日照时数",
    "radiation": f"{_means('radiation solarradiation globalradiation shortwaveradiation')} rs rad srad solar "
    "globalsolarradiation solarrad rsds swin ghi allskysfcswdwn radiacion "
    "globalstrahlung 总辐射 太阳辐射",
    "ndvi": "ndvi",
}
RANKS = {alias: rank for names in _ALIASES.values() for rank, alias in enumerate(names.split())}
MEANINGS = {alias: meaning for meaning, names in _ALIASES.items() for alias in names.split()}

_SYNONYMS = {
    **dict.fromkeys(["daily", "monthly", "air", "at", "of", "the", "total", "sum", "amount"], ""),
    **dict.fromkeys(["average", "avg", "ave", "media"], "mean"),
    "maximum": "max",
    "minimum": "min",
    "temperature": "temp",
    "relative": "rel",
    "humidity": "hum",
    "vapor": "vapour",
}
_WORDS = re.compile("|".join(word for word in _SYNONYMS if len(word) > 4 and _SYNONYMS[word]) + "|avg|ave$")
_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_HEIGHT = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d)?) ?m(?![a-z/]| s)|(?<=^u)_?(\d\d?)\b|(?<=ws|nd)_?(2|10)$")


@dataclass(frozen=True)
class Heading:
    """`name` is the heading without its unit, in lower case; `height` is that of a sensor, in m."""

    meaning: str | None
    name: str
    unit: str | None = None
    height: float | None = None


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Text without case, accents or padding, for comparing names."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


@lru_cache(maxsize=4096)
def compact(text: str) -> str:
    """The letters and digits of `plain` text."""
    return re.sub(r"[\W_]", "", plain(text))


def _key(name: str) -> str:
    words = [_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", name)]
    return _WORDS.sub(lambda word: _SYNONYMS[word[0]], "".join(words))


@lru_cache(maxsize=4096)
def parse_heading(heading: str) -> Heading:
    """Read headings such as `Tmax (°F)`, `precip_mm` and `Wind speed at 2 m [km/h]`."""
    heading = unicodedata.normalize("NFKC", heading[:200].replace("º", "°"))
    name, unit = _BRACKETS.sub(" ", heading), None
    for remark in _BRACKETS.findall(heading):
        for piece in map(str.strip, re.split(r"[,;](?!\d)", remark)):
            if (
                _key(plain(piece)) in ("max", "min", "mean")
                and _meaning(f"{name} {piece}")[0]
                or _is_height(piece)
            ):
                name = f"{name} {piece}"
            elif piece:
                unit = unit or piece
    meaning, height = _meaning(name)
    if meaning is None and unit is None and compact(heading) != "taf":  # FLUXNET's F is for filled
        for gap in re.finditer(r"[\s_,./-]+|(?=[°%])", name):
            start, suffix = name[: gap.start()], name[gap.end() :].removeprefix("in ")
            meaning, height = _meaning(start)
            if meaning and is_unit_of(suffix, meaning):
                name, unit = start, suffix
                break
        else:
            meaning = height = None
    if _key(plain(name)) == "p" and unit and is_unit_of(unit, "pressure"):
        meaning = "pressure"
    return Heading(meaning, plain(name), unit, height)


def _is_height(text: str) -> bool:
    return bool(re.fullmatch(r"(at )?[1-9][\d.]* ?m", text))


def _meaning(name: str) -> tuple[str | None, float | None]:
    name = plain(name)
    found = _HEIGHT.search(name)
    if found is None:
        return MEANINGS.get(_key(name)), None
    rest = _key(_HEIGHT.sub(" ", name))
    return "wind" if rest == "u" else MEANINGS.get(rest), float(found[1] or found[2] or found[3])


def rank(heading: str) -> int:
    """A heading's place among the names for its meaning."""
    return RANKS.get(_key(parse_heading(heading).name), len(RANKS))
