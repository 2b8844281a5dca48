"""The classes of land-cover products, as IGBP classes."""

from collections.abc import Collection, Mapping

from gridet.errors import InputError
from gridet.variables import COVERS
from gridet.wording import listing

Legend = Mapping[int, str]


def _legend(**classes: tuple[int, ...]) -> Legend:
    return {value: cover for cover, values in classes.items() for value in values}


LEGENDS: Mapping[str, Legend] = {
    "IGBP": {0: "WAT"} | dict(enumerate(COVERS, 1)),
    # Its trees have no leaf type, so they count as mixed forest.
    "WorldCover": _legend(
        MF=(10,), OSH=(20,), GRA=(30, 100), CRO=(40,), URB=(50,), BSV=(60,), SNO=(70,), WAT=(80,),
        WET=(90, 95),
    ),
    "CCI": _legend(
        CRO=(10, 11, 12, 20), CVM=(30, 40), EBF=(50,), DBF=(60, 61), ENF=(70, 71), DNF=(80, 81), MF=(90,),
        WSA=(62, 72, 82, 100), SAV=(110,), OSH=(120, 121, 122, 151, 152), GRA=(130, 140, 153),
        BSV=(150, 200, 201, 202), WET=(160, 170, 180), URB=(190,), WAT=(210,), SNO=(220,),
    ),
}  # fmt: skip
# What the products hold where they have no class.
UNCLASSED = {0, 254, 255}
_ADVICE = 'Name its classes with --landcover-classes: igbp, worldcover, cci, or pairs such as "1=CRO,2=WAT".'


def choose_legend(
    stated: str | Mapping[int, str] | None, values: Collection[float], name: str
) -> tuple[str, Legend]:
    """The title and classes of the `stated` legend, or of one that fits the `values` of the file `name`.

    >>> choose_legend(None, {10, 40, 80}, "map.tif")[0], choose_legend("7=cro", {7}, "map.tif")[1]
    ('WorldCover', {7: 'CRO'})
    """
    candidates = _stated(stated) if stated else dict(LEGENDS)
    if not stated and any(word in name.lower() for word in ("cci", "lccs")):
        candidates = {"CCI": LEGENDS["CCI"]} | candidates
    strange = {title: set(values) - UNCLASSED - set(legend) for title, legend in candidates.items()}
    title = min(strange, key=lambda title: len(strange[title]))
    if strange[title]:
        found = listing([f"{value:g}" for value in sorted(strange[title])])
        raise InputError(f"{name} holds values that are not among the {title} classes: {found}. {_ADVICE}")
    return title, candidates[title]


def _stated(stated: str | Mapping[int, str]) -> dict[str, Legend]:
    if isinstance(stated, str) and (
        named := [key for key in LEGENDS if key.lower() == stated.strip().lower()]
    ):
        return {named[0]: LEGENDS[named[0]]}
    pairs = (
        [pair.partition("=")[::2] for pair in stated.split(",")]
        if isinstance(stated, str)
        else stated.items()
    )
    legend = {}
    for value, cover in pairs:
        if not str(value).strip().isdecimal() or cover.strip().upper() not in COVERS:
            raise InputError(
                f"'{f'{value}={cover}'.strip('= ')}' does not give a whole number an IGBP code "
                f"({', '.join(COVERS)}). {_ADVICE}"
            )
        legend[int(value)] = cover.strip().upper()
    return {"given": legend}
