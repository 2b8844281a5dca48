"""The settings of a forecast, and the names of models."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, field_validator

from gridet.analysis.periods import MOST_FILLED
from gridet.decompose import METHODS
from gridet.errors import InputError
from gridet.forecast.learners.catalogue import LEARNERS, require_extra
from gridet.forecast.series.history import Timescale
from gridet.settings import Settings, suggestion

DEFAULT = "default"
OUTLOOK = "outlook"
BASELINES = ("climatology", "persistence")


class ForecastSettings(Settings):
    horizon: int | None = Field(None, ge=1, description="Steps ahead. Default: 10 days or 12 months.")
    models: tuple[str, ...] = Field((), description="outlook, <learner> or <decomposition>-<learner>.")
    covariates: tuple[str, ...] = Field((), description="Columns whose past the models also see, or 'all'.")
    same_day: tuple[str, ...] = Field((), description="Estimate from these columns of the same day.")
    backtest: bool = Field(False, description="Score the models over the last 20% of the record.")
    protocol: Literal["causal", "paper"] = Field("causal", description="'paper' adds the leaky hindcast.")
    interval: Literal["conformal", "lube", "gpr"] = Field("conformal", description="How intervals are made.")
    level: float = Field(0.9, ge=0.5, le=0.99, description="The share of values that intervals should hold.")
    denoise: bool = Field(False, description="Denoise each window with wavelets first.")
    regroup: bool = Field(False, description="Merge components of like permutation entropy.")
    second: str | None = Field(None, description="A second decomposition, for the fastest component.")
    search: bool = Field(False, description="Choose the learner's settings on time-ordered folds.")
    components: int | None = Field(None, ge=2, le=12, description="Components, the residual included.")
    lags: int | None = Field(None, ge=1, le=60, description="Past steps that a learner sees.")
    most_filled: float = Field(
        MOST_FILLED,
        ge=0,
        le=1,
        description="A month is a gap if more than this share of its rain was filled.",
    )
    repeats: int = Field(3, ge=1, le=100, description="Seeds that a backtest tries for a random learner.")
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of everything random.")

    @field_validator("models", "covariates", "same_day", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> list[str]:
        entries = [given] if isinstance(given, str) else given
        return [word.strip().lower() for entry in entries for word in entry.split(",") if word.strip()]

    def check(self) -> None:
        """Refuse what cannot work, before any reading."""
        for name in self.names:
            require_extra(name.learner)
        if self.second is not None and self.second not in METHODS:
            raise InputError(
                f"--second: unknown decomposition '{self.second}'. {suggestion(self.second, METHODS)}"
            )
        if self.protocol == "paper" and not self.scored:
            raise InputError(
                "--protocol paper decomposes the whole series, future included, so it cannot make a "
                "forecast. Add --backtest to see its hindcast beside the honest score."
            )
        if self.same_day and (self.covariates or self.horizon):
            raise InputError(
                "--same-day names its own columns and looks no steps ahead. "
                "Leave out --covariates and --horizon."
            )
        if self.search and not self.models:
            raise InputError(
                "--search tunes the learner of a --model, and the default tunes itself. Name a model."
            )

    @property
    def scored(self) -> bool:
        return self.backtest or bool(self.same_day)

    @property
    def names(self) -> list["ModelName"]:
        """The models asked for, each once; the default if there are none."""
        texts = self.models or (DEFAULT,)
        return list(dict.fromkeys(ModelName.parse(label) for text in texts for label in _expand(text)))

    def asks_for(self, label: str) -> bool:
        return any(name.label == label for name in self.names)

    @property
    def forecasting(self) -> list["ModelName"]:
        """The models that forecast beyond the record: after an honest backtest, only the first."""
        if self.protocol == "paper" or self.same_day:
            return []
        return self.names[:1] if self.backtest else self.names

    def leads(self, step: Timescale) -> range:
        if self.same_day:
            return range(1)
        horizon = self.horizon or step.horizon
        if horizon > step.longest_horizon:
            raise InputError(
                f"--horizon {horizon} is more than the limit of {step.longest_horizon} {step.name}s; "
                "the horizon counts the data's own steps. Choose a shorter one."
            )
        return range(1, horizon + 1)


def _expand(text: str) -> list[str]:
    """'all' stands for every decomposition before a hyphen, and for every learner otherwise."""
    if text.startswith("all-"):
        return [label for method in METHODS for label in _expand(method + text.removeprefix("all"))]
    if text == "all" or text.endswith("-all"):
        return [text.removesuffix("all") + learner for learner in LEARNERS]
    return [text]


@dataclass(frozen=True)
class ModelName:
    """The outlook and the baselines have neither a decomposition nor a learner."""

    label: str
    method: str | None = None
    learner: str | None = None

    @classmethod
    def parse(cls, label: str) -> "ModelName":
        if label == DEFAULT:
            return cls(label, "emd", "ridge")
        if label in (*BASELINES, OUTLOOK):
            return cls(label)
        method, _, learner = label.partition("-")
        if method in METHODS and learner in LEARNERS:
            return cls(label, method, learner)
        if label in LEARNERS:
            return cls(label, None, label)
        known = [OUTLOOK, *LEARNERS, *(f"{method}-{learner}" for method in METHODS for learner in LEARNERS)]
        hint = suggestion(label, known)
        raise InputError(
            f"Unknown model '{label}'. {hint + ' ' if hint.endswith('?') else ''}A model is outlook, "
            f"or a learner ({', '.join(LEARNERS)}), alone or after a decomposition ({', '.join(METHODS)}) "
            "and a hyphen."
        )
