"""report.html and project.qgs."""

import os
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

import jinja2
from geopandas import GeoSeries

from gridet.grid import read_zones
from gridet.grid.vectors.features import Vectors, feature_names
from gridet.mapping import Run, RunLike
from gridet.mapping.run.writing import RUN_FILES, write_run
from gridet.output.project import MAIN_GROUP, write_project
from gridet.output.qml import write_xml
from gridet.publishing import publish
from gridet.report import quality, wording
from gridet.report.analyses import Analysis, find_analyses
from gridet.report.changes import change_parts, change_phrase
from gridet.report.credits import data_credits
from gridet.report.drawings import drawing_data
from gridet.report.methods import methods_paragraph, references
from gridet.report.overview import SEASON_NAMES, Overview
from gridet.report.sections.attribute import attribute_section
from gridet.report.sections.balance import balance_section
from gridet.report.sections.compare import compare_section
from gridet.report.sections.drought import drought_section
from gridet.report.sections.explain import explain_section
from gridet.report.sections.forecast import forecast_section
from gridet.report.sections.land import land_section
from gridet.report.sections.scenario import scenario_section
from gridet.report.sections.trend import trend_section
from gridet.report.sections.validate import validate_section
from gridet.report.terms import terms_in

PAGE = "report.html"
PROJECT = "project.qgs"
SECTIONS = {
    "balance": balance_section,
    "trend": trend_section,
    "attribute": attribute_section,
    "explain": explain_section,
    "scenario": scenario_section,
    "compare": compare_section,
    "validate": validate_section,
    "forecast": forecast_section,
    "drought": drought_section,
}


def report_run(
    run: RunLike, out: Path | str | None = None, zones: Vectors | None = None, name_field: str | None = None
) -> list[Analysis]:
    """Publish the report of a run, as `gridet report` does, and say what it holds.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        out: Where the files go. By default, the run's folder. A run that has none is written there whole.
        zones: Polygons to draw on the maps, which readers can find by name.
        name_field: The attribute that names them.
    """
    named = None if zones is None else _named_zones(zones, name_field)
    opened = Run.of(run)
    if opened.location is None and out is not None:
        with publish(out, "simulate", RUN_FILES) as stage:
            write_run(opened, stage)
        opened = Run.open(out)
    home = opened.folder if out is None else Path(out)
    with publish(home, "report", (PAGE, PROJECT)) as stage:
        analyses = write_report(opened, stage, zones=named)
        if not home.samefile(opened.folder):
            _move_project(stage / PROJECT, opened.folder.resolve(), home.resolve())
    return analyses


def write_report(
    run: Run, folder: Path, replaced: Path | None = None, zones: GeoSeries | None = None
) -> list[Analysis]:
    """Write report.html and project.qgs into `folder`, and return the state of each analysis.

    The project finds its layers once it lies in the run folder. The analyses of a run folder that is about
    to be `replaced` are stale. `zones` are polygons, indexed by name.
    """
    analyses, sections = [], {}
    for analysis in find_analyses(replaced or run.folder):
        if replaced and analysis.state == "current":
            analysis = Analysis(analysis.name, "stale")
        if analysis.state == "current":
            try:
                sections[analysis] = SECTIONS[analysis.name](run.folder / analysis.name)
            except (OSError, ValueError, LookupError, AttributeError):
                analysis = Analysis(analysis.name, "unreadable")
        analyses.append(analysis)
    with run.dataset:
        overview = Overview.of(run)
        inputs, land = quality.input_table(run), land_section(run)
        data, paragraph = drawing_data(run, overview, zones), methods_paragraph(run, overview)
    calendar, changes = change_parts(run)
    render = partial(
        _template().render,
        record=run.record,
        settings=run.settings,
        overview=overview,
        season_names=SEASON_NAMES,
        data=data,
        land=land,
        inputs=inputs,
        sections=sections,
        absent=[analysis for analysis in analyses if analysis.state != "current"],
        changed=change_phrase(run),
        calendar=calendar,
        changes=changes,
        stations=quality.station_table(run),
        methods=paragraph,
        references=references(paragraph),
        credits=data_credits(run),
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PAGE).write_text(render(terms=terms_in(render(terms={}))), encoding="utf-8")
    groups = [MAIN_GROUP, *(analysis.name for analysis in sections)]
    write_project(run.folder, folder / PROJECT, groups, run.record["title"])
    return analyses


def _named_zones(source: Vectors, name_field: str | None) -> GeoSeries:
    """The zones' polygons by name. Features of one name are one zone, as in a balance."""
    features = read_zones(source)
    return features[["geometry"]].assign(name=feature_names(features, name_field)).dissolve("name").geometry


def _move_project(path: Path, run: Path, home: Path) -> None:
    """Make a project that will lie in `home` find its layers in `run`."""
    way = Path(os.path.relpath(run, home) if run.anchor == home.anchor else run).as_posix()
    way = way if way.startswith("..") or run.anchor != home.anchor else f"./{way}"
    project = ElementTree.parse(path).getroot()
    for source in project.iter("datasource"):
        source.text = way + (source.text or "").removeprefix(".")
    for layer in project.iter("layer-tree-layer"):
        layer.set("source", way + layer.attrib["source"].removeprefix("."))
    write_xml(project, path)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gridet.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["SIGNIFICANT"] = wording.SIGNIFICANT
    for write in (
        wording.number,
        wording.signed,
        wording.rough,
        wording.percent,
        wording.p_phrase,
        wording.month,
        wording.file_name,
        wording.for_reader,
    ):
        environment.filters[write.__name__] = write
    return environment.get_template(PAGE)
