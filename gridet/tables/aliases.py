"""The names that columns go by, and what a column's heading says."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from gridet.units import is_unit_of
from gridet.variables import WEATHER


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
    "locationid siteid sitecode siteno wmo wmoid indicativo estacion 站号 区站号 台站号 站点 "
    f"id code point gauge {STATION_NAMES}",
    "date": "date yyyymmdd yyyymm yearmonth datum messdatum fecha data obsdate datetime timestamp "
    "timestampstart systemtimestart datamedicao localdate dates 日期 time 时间 period",
    "year": "year yr yyyy yy ano anio annee jahr jaar 年 年份",
    "month": "month mon mo mm mes mois monat maand 月 月份",
    "day": "day dy dd dayofmonth dom dia jour tag dag 日",
    "day_of_year": "doy dayyear yday jday julianday julian",
    "lon": "lon long lng longitude longitud geolaenge 经度",
    "lat": "lat latitude latitud geobreite 纬度",
    "elevation": "elevation elev alt altitude altitud height stationshoehe hoehe 海拔 海拔高度 高程",
    "precip": "precip precipitation prcp prec pre pr pcp ppt rr rain rainfall prectot prectotcorr "
    "precipitacion precipitacao lluvia niederschlag p "
    "降水 降水量 降雨 降雨量 雨量 "
    "2020时降水量 0808时降水量",
    "tmean": f"{_means(_TEMPERATURE)} tm tg tmed 气温 温度",
    "tmax": f"{_qualified(_TEMPERATURE, 'max')} tx tmx 最高气温 最高温度 最高温",
    "tmin": f"{_qualified(_TEMPERATURE, 'min')} tn tmn 最低气温 最低温度 最低温",
    "rh": f"{_means(_HUMIDITY)} 相对湿度 湿度 umidaderelativa umidaderelativadoar",
    "rhmax": _qualified(_HUMIDITY, "max"),
    "rhmin": f"{_qualified(_HUMIDITY, 'min')} 最小相对湿度",
    "vapour_pressure": f"{_means('vapourpressure ea vp vap')} actualvapourpressure 水汽压",
    "dewpoint": _means("dewpoint dewpointtemp dew dewp tdew t2mdew td dpt dwpt"),
    "wind": f"{_means('wind windspeed windspd ws wspd wdsp wnd awnd sfcwind')} uz ff viento 风速",
    "wind_height": "windheight anemometerheight",
    "pressure": f"{_means('pressure pres press prs stationpressure surfacepressure')} atmosphericpressure "
    "barometricpressure ps pa stp presion luftdruck 气压 本站气压",
    "sunshine": "sunshine sunshinehours sunshineduration sun sunhours ssd tsun 日照 日照时数 日照时间",
    "radiation": f"{_means('radiation solarradiation globalradiation shortwaveradiation')} rs rad srad solar "
    "globalsolarradiation solarrad rsds swin ghi allskysfcswdwn radiacion "
    "globalstrahlung 总辐射 太阳辐射",
    "ndvi": "ndvi",
}
RANKS = {alias: rank for names in _ALIASES.values() for rank, alias in enumerate(names.split())}
MEANINGS = {alias: meaning for meaning, names in _ALIASES.items() for alias in names.split()}

_SYNONYMS = {
    **dict.fromkeys(["daily", "monthly", "air", "at", "of", "the", "total", "sum", "amount"], ""),
    **dict.fromkeys(["diaria", "diario", "horaria", "horario", "mensal", "mensual"], ""),
    **dict.fromkeys(["average", "avg", "ave", "media"], "mean"),
    "maximum": "max",
    "minimum": "min",
    "maxima": "max",
    "minima": "min",
    "temperature": "temp",
    "relative": "rel",
    "humidity": "hum",
    "vapor": "vapour",
}
_WORDS = re.compile("|".join(word for word in _SYNONYMS if len(word) > 4 and _SYNONYMS[word]) + "|avg|ave$")
BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
# Chinese words for daily, monthly, mean, measured and total.
_QUALIFIERS = re.compile(
    r"(?:(?:^[日月]|(?<=时)累计|^累计)?平均|^[日月](?!照|期|份)|^实测|累计)(?=[一-鿿]{2})"
)
_BILINGUAL = re.compile(r"([a-z][a-z\d_ ]*)?([\d-]*[一-鿿]+)[\s_/]*([a-z][a-z\d_ ]*)?")
# Names for rain alone. Beside a column of all precipitation, they lack the snow.
RAIN_ALONE = ("rain", "rainfall", "lluvia", "降雨", "降雨量")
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
    return _QUALIFIERS.sub("", _WORDS.sub(lambda word: _SYNONYMS[word[0]], "".join(words)))


@lru_cache(maxsize=4096)
def parse_heading(heading: str) -> Heading:
    """Read headings such as `Tmax (°F)`, `precip_mm` and `Wind speed at 2 m [km/h]`."""
    heading = unicodedata.normalize("NFKC", heading[:200].replace("º", "°"))
    name, remarks = BRACKETS.sub(" ", heading), []
    for remark in BRACKETS.findall(heading):
        for piece in map(str.strip, re.split(r"[,;](?!\d)", remark)):
            if (
                _key(plain(piece)) in ("max", "min", "mean")
                and _meaning(f"{name} {piece}")[0]
                or _is_height(piece)
            ):
                name = f"{name} {piece}"
            elif piece:
                remarks.append(piece)
    meaning, height = _meaning(name)
    # Of several remarks, as in (AUT)(mm), the unit is the one that looks like one.
    units = (remark for remark in remarks if any(is_unit_of(remark, kind) for kind in WEATHER))
    unit = next(units, next(iter(remarks), None))
    if meaning is None and unit is None and compact(heading) != "taf":  # TA_F is FLUXNET's filled TA, not °F
        for gap in re.finditer(r"[\s_,./-]+|(?=[°%])|(?<=[一-鿿])(?=[a-z])", name):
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
    if (both := _BILINGUAL.fullmatch(name)) and (latin := both[1] or both[3]):
        # In a heading like 日照时数n, the Chinese decides. The rest must be a symbol or a name for the same
        # thing, and not a word such as flag.
        meaning, (echo, height) = MEANINGS.get(_key(both[2])), _meaning(latin)
        is_symbol = len(latin) == 1 and not is_unit_of(latin, meaning or "")
        return (meaning, height) if echo == meaning or is_symbol else (None, None)
    found = _HEIGHT.search(name)
    if found is None:
        return MEANINGS.get(_key(name)), None
    rest = _key(_HEIGHT.sub(" ", name))
    return "wind" if rest == "u" else MEANINGS.get(rest), float(found[1] or found[2] or found[3])


def is_rain_alone(heading: str) -> bool:
    """Whether a heading for precipitation names only its liquid part."""
    return _key(parse_heading(heading).name) in RAIN_ALONE


def rank(heading: str) -> int:
    """A heading's place among the names for its meaning."""
    return RANKS.get(_key(parse_heading(heading).name), len(RANKS))
