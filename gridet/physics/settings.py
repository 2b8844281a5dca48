"""Settings of the station model."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gridet.physics.fitted import FITTED
from gridet.settings import Settings

PAPER_W = 2.41


def _parameter(name: str, low: float, high: float, description: str) -> Any:
    return Field(default=FITTED["model"][name], ge=low, le=high, description=description)


class ModelSettings(Settings):
    """The defaults are gridet's model. `method="bc2021"` uses only `w`, `beta_period` and `window`."""

    method: Literal["gridet", "bc2021"] = Field(
        default="gridet",
        description="gridet adds soil water and vegetation to BC2021; bc2021 is as published.",
    )
    w: float = Field(
        default=PAPER_W, ge=1.1, le=10, description="Shape of Fu's curve: higher turns more rain into ET."
    )
    beta_period: Literal["yearly", "running", "long-term"] = Field(
        default="yearly",
        description="For method bc2021, the totals behind beta_c: yearly, running or long-term.",
    )
    window: int = Field(default=1, ge=1, le=100, description="Years in the running window of beta_c.")
    beta_green: float = _parameter("beta_green", 0.3, 1.6, "beta_c of full green cover on moist soil.")
    beta_sparse: float = _parameter("beta_sparse", 0, 1, "beta_c that roots draw where no green shows.")
    beta_soil: float = _parameter("beta_soil", 0, 1, "What wet bare soil adds to beta_c.")
    warmth: float = _parameter("warmth", 0, 0.03, "Relative rise of the plants' beta_c a degree.")
    advection: float = _parameter("advection", 0, 0.8, "Share of Epa - Ee that adds to the energy for ET.")
    base_energy: float = _parameter("base_energy", 0, 30, "Energy in mm a month that Ee leaves out.")
    ground_heat: float = _parameter("ground_heat", 0, 2, "Ee in mm that the soil takes to warm a degree.")
    interception: float = _parameter("interception", 0, 1, "Share of Epa - Ee that can dry wet surfaces.")
    top_store: float = _parameter("top_store", 10, 300, "Water in mm that the upper soil holds.")
    deep_store: float = _parameter("deep_store", 10, 1500, "Water in mm that deep roots can reach.")
    air_feedback: float = _parameter("air_feedback", 0, 2.5, "How far unusually humid air marks wet land.")
    rain_overlap: float = _parameter("rain_overlap", 0, 0.5, "How far the month's rain explains that air.")
    green_limit: float = Field(
        default=1.0,
        ge=0.5,
        le=4,
        description="Divides the green cover's need of water: higher infers less irrigation.",
    )
    forest_weight: float = Field(
        default=1.0,
        ge=0,
        le=1,
        description="Share of the forest's correction to apply; 0 is the physics alone.",
    )

    @model_validator(mode="before")
    @classmethod
    def _complete_earlier_fits(cls, given: Any) -> Any:
        """A stored run or calibration that states every other parameter was fitted without `base_energy`."""
        whole = isinstance(given, dict) and given.keys() | {"base_energy"} >= FITTED["model"].keys()
        return {"base_energy": 0} | given if whole else given

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> Self:
        if self.method == "gridet" and self.beta_period != "yearly":
            raise ValueError(
                "beta_period belongs to the published model; gridet's own takes beta_c from soil water. "
                'Add --preset paper, or set method = "bc2021".'
            )
        if self.window != 1 and self.beta_period != "running":
            raise ValueError('window needs beta_period = "running" (--beta-period running).')
        return self

    @classmethod
    def limits(cls, name: str) -> tuple[float, float]:
        """The lowest and highest value of a parameter."""
        low, high = cls.model_fields[name].metadata
        return low.ge, high.le

    @classmethod
    def paper(cls) -> Self:
        """BC2021 as published, with beta_c from calendar years."""
        return cls(method="bc2021")
