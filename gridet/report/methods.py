"""A methods paragraph in the run's own settings, with the works that it cites."""

from gridet.mapping import Run
from gridet.mapping.period import SHORT_BASELINE
from gridet.mapping.regions import CAVEATS
from gridet.mapping.weather.gradients import RAIN_GRADIENT
from gridet.physics import ModelSettings
from gridet.physics.tower_forest import EARLIER_FEATURES, FEATURES
from gridet.report.changes import change_phrase
from gridet.report.credits import provisional_from
from gridet.report.overview import Overview
from gridet.report.wording import joined, month, variable

PAPER = "doi:10.3390/rs15092234"
# Each reference under its citation. It is listed if the paragraph holds that citation.
REFERENCES = {
    "Allen et al., 1998": "Allen, R. G., Pereira, L. S., Raes, D., & Smith, M. (1998). Crop "
    "evapotranspiration: Guidelines for computing crop water requirements. FAO Irrigation and Drainage "
    "Paper 56. Rome: FAO.",
    "Breiman, 2001": "Breiman, L. (2001). Random forests. Machine Learning, 45(1), 5–32.",
    "Brutsaert, 2015": "Brutsaert, W. (2015). A generalized complementary principle with physical "
    "constraints for land-surface evaporation. Water Resources Research, 51(10), 8087–8093.",
    "Duan et al., 2006": "Duan, Q., et al. (2006). Model Parameter Estimation Experiment (MOPEX): An "
    "overview of science strategy and major results from the second and third workshops. Journal of "
    "Hydrology, 320, 3–17.",
    "Friedl and Sulla-Menashe, 2015": "Friedl, M., & Sulla-Menashe, D. (2015). MCD12C1 MODIS/Terra+Aqua Land "
    "Cover Type Yearly L3 Global 0.05Deg CMG V006. NASA EOSDIS Land Processes DAAC.",
    "Fu, 1981": "Fu, B. P. (1981). On the calculation of the evaporation from land surface (in Chinese). "
    "Scientia Atmospherica Sinica, 5(1), 23–31.",
    "Geurts et al., 2006": "Geurts, P., Ernst, D., & Wehenkel, L. (2006). Extremely randomized trees. "
    "Machine Learning, 63(1), 3–42.",
    "McMahon et al., 2013": "McMahon, T. A., Peel, M. C., Lowe, L., Srikanthan, R., & McVicar, T. R. (2013). "
    "Estimating actual, potential, reference crop and pan evaporation using standard meteorological data: a "
    "pragmatic synthesis. Hydrology and Earth System Sciences, 17(4), 1331–1363.",
    PAPER: "A hybrid framework for simulating actual evapotranspiration in data-deficient areas: A case "
    "study of the Inner Mongolia section of the Yellow River Basin (2023). Remote Sensing, 15(9), 2234. "
    + PAPER,
    "Pastorello et al., 2020": "Pastorello, G., et al. (2020). The FLUXNET2015 dataset and the ONEFlux "
    "processing pipeline for eddy covariance data. Scientific Data, 7, 225.",
    "Shepard, 1968": "Shepard, D. (1968). A two-dimensional interpolation function for irregularly-spaced "
    "data. Proceedings of the 23rd ACM National Conference, 517–524.",
}


def methods_paragraph(run: Run, overview: Overview) -> str:
    """The methods of `run`, as one paragraph in the past tense."""
    used, settings = run.record["used"], run.settings
    sentences = [
        f"Monthly actual evapotranspiration (ET) from {month(used['first_month'])} to "
        f"{month(used['last_month'])} was mapped on {used['cells']:,} cells of "
        f"{settings.resolution / 1000:g} km with gridet {run.record['versions']['gridet']}, which builds on "
        f"a published hybrid framework ({PAPER}).",
        *_weather(run),
        *_station_model(settings.model),
        *_baseline(run),
        *_gridding(run),
        *_land(run),
        _forest(run),
        "The 90% interval of each monthly value adds in quadrature the station model's error at FLUXNET2015 "
        "towers (Pastorello et al., 2020), the doubt in the rain and the baseline, and the error of gridding "
        "with each series held out in turn.",
    ]
    if overview.yearly:
        sentences.append("The regional trend is the least-squares slope of annual totals, with a t test.")
    sentences += overview.gaps
    if provisional := provisional_from(run):
        sentences.append(f"The weather from {month(provisional)} on was provisional.")
    return " ".join(sentences + [caveat for caveat in run.record["caveats"] if caveat in CAVEATS.values()])


def references(paragraph: str) -> list[str]:
    """The works that `paragraph` cites."""
    return [work for citation, work in REFERENCES.items() if citation in paragraph]


def _weather(run: Run) -> list[str]:
    used, changed = run.record["used"], change_phrase(run)
    checks = "were checked for errors" if run.settings.weather.checks else "were used without quality checks"
    step = "daily" if used["station_step"] == "day" else "monthly"
    series = f"The {used['stations']:,} {step} weather series {checks}"
    series += f"; {changed}." if changed else "."
    return [
        *["Monthly means were taken from gridded weather."] * bool(run.settings.gridded_weather),
        *[series] * bool(used["stations"]),
        *(
            text.replace("degC", "°C").replace(" is estimated", " was estimated")
            for text in run.record["estimated"].values()
        ),
        "Equilibrium and Penman evaporation were computed from the terms of FAO-56 (Allen et al., 1998).",
    ]


def _station_model(model: ModelSettings) -> list[str]:
    published = (
        f"the model of Zhang and Brutsaert (2021, as given in {PAPER}), which joins the generalised "
        f"complementary relationship (Brutsaert, 2015) to the Budyko curve in Fu's form "
        f"(Fu, 1981; w = {model.w:g})"
    )
    if model.method == "bc2021":
        period = {
            "yearly": "the totals of each calendar year",
            "running": f"running {model.window}-year totals",
            "long-term": "long-term mean totals",
        }[model.beta_period]
        return [f"ET at each series was estimated with {published}, with its coefficient βc from {period}."]
    defaults = ModelSettings().model_dump(exclude={"w"})
    own = [
        f"{name} = {getattr(model, name):g}"
        for name, usual in defaults.items()
        if getattr(model, name) != usual
    ]
    return [
        f"ET at each series was estimated with an extension of {published}.",
        "The extension takes the coefficient βc from a two-layer soil-water balance and green cover, and "
        "adds water other than rain where the vegetation needs more than the rain brings.",
        "Its parameters were gridet's defaults, of which eleven are fitted to FLUXNET2015 sites"
        + (f", except {joined(own)}." if own else "."),
    ]


def _baseline(run: Run) -> list[str]:
    if not (baseline := run.record.get("baseline")):
        return []
    span = f"{month(baseline['first_month'])} to {month(baseline['last_month'])}"
    sentences = [f"The climate that the model rests on was fixed from a baseline of {span}."]
    if baseline["years"] < SHORT_BASELINE:
        sentences.append(
            f"With under {SHORT_BASELINE} years, that climate is poorly known, and ET is the less certain."
        )
    return sentences


def _gridding(run: Run) -> list[str]:
    settings, used = run.settings.map, run.record["used"]
    if run.settings.gridded_weather:
        way = "bilinearly from the grid"
        way += ", whose bias and monthly errors were corrected by the series" * bool(used["stations"])
    else:
        nearest = min(settings.neighbours, used["stations"])
        way = f"by inverse-distance weighting (Shepard, 1968; power {settings.power:g}, "
        way += f"the {nearest} nearest series)"
    heights = ", with temperature and pressure adjusted for height" * settings.height_aware
    sentences = [f"Weather was interpolated {way}{heights}."]
    if run.settings.rain_normals and not run.settings.rain:
        sentences.append("The pattern of mean rain was that of a climatology.")
    elif settings.height_aware and not run.settings.rain:
        if not run.settings.gridded_weather:
            sentences.append("Rain was interpolated as a share of its kriged long-term mean.")
        if "precip_doubt" in run.dataset:
            sentences.append(
                f"Where heights were not sampled, rain changed by a factor of exp({RAIN_GRADIENT:g}) a km."
            )
    if run.settings.rain:
        sentences.append("Rain on the grid was taken from a gridded product.")
    course = (
        ", and was given a seasonal course from warmth and moisture"
        if used["ndvi"].startswith("static")
        else ""
    )
    return [*sentences, f"NDVI was {used['ndvi']}{course}."]


def _land(run: Run) -> list[str]:
    settings = run.settings
    if (
        "landcover" not in run.dataset
        or settings.model.method == "bc2021"
        or settings.map.features == "paper"
    ):
        return []
    cover = "the given map" if settings.landcover else "MODIS for 2019 (Friedl and Sulla-Menashe, 2015)"
    irrigated = "was as declared" if settings.irrigated else "was inferred from greenness and land cover"
    water = "was left out" if settings.mask else "evaporated by Penman's equation (McMahon et al., 2013)"
    return [
        f"Each cell took its shares of land cover from {cover}, which stood for all years.",
        f"The irrigated share {irrigated}, and open water {water}.",
    ]


def _forest(run: Run) -> str:
    forest, settings = run.record["forest"], run.settings.forest
    if tuple(forest["features"]) in (FEATURES, EARLIER_FEATURES):
        return _tower_forest(run)
    opening = f"A random forest (Breiman, 2001) of {forest['trees']:,} trees"
    predicted = f"predicted ET in each cell from {joined(map(variable, forest['features']))}"
    if run.settings.saved_forest:
        return f"{opening}, trained in an earlier run, {predicted}."
    tried = settings.max_features
    tried_words = f"{tried:.0%} of the features" if isinstance(tried, float) else f"{tried} features"
    where = "at the series" if run.settings.map.features == "paper" else "at the series and at sampled cells"
    return (
        f"{opening} ({tried_words} tried at each split, minimum leaf size {settings.min_samples_leaf}, "
        f"seed {run.settings.seed}), trained on {forest['rows']:,} monthly values of the station model "
        f"{where}, {predicted}."
    )


def _tower_forest(run: Run) -> str:
    settings = run.settings
    if settings.model.method == "bc2021" or not settings.model.forest_weight:
        return "The station model was run in each cell, with no correction by a forest."
    towers = (
        ", at FLUXNET2015 towers and at the authors' own" if settings.towers else " and at FLUXNET2015 towers"
    )
    learned = (
        "trained in an earlier run"
        if settings.saved_forest
        else f"trained on its errors in gauged catchments (Duan et al., 2006){towers}"
    )
    return (
        "The station model was run in each cell, and its mean seasonal course was corrected by a forest of "
        f"{run.record['forest']['trees']:,} extremely randomised trees (Geurts et al., 2006), {learned}."
    )
