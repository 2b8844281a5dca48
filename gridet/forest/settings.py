"""The settings of the random forest."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt

from gridet.settings import Settings

Share = Annotated[float, Field(gt=0, le=1)]


class ForestSettings(Settings):
    """The random forest that learns the station model's errors or, with the paper's features, its ET."""

    trees: int = Field(default=128, ge=1, le=10_000, description="Number of trees.")
    max_features: PositiveInt | Share = Field(
        default=0.7,
        description="Features tried at each split: a whole number, or a share such as 0.5 or 1.0.",
    )
    max_depth: int = Field(
        default=100, ge=1, le=1000, description="Most splits between a tree's root and a leaf."
    )
    min_samples_leaf: int = Field(default=20, ge=1, description="Fewest training rows in a leaf.")
    min_samples_split: int = Field(
        default=2, ge=2, description="Fewest training rows in a node that is split."
    )
    sample_share: float = Field(
        default=1.0,
        gt=0,
        le=1,
        description="Rows drawn for each tree, as a share of all rows.",
    )

    @classmethod
    def paper(cls) -> Self:
        """The published forest."""
        return cls(
            trees=1600, max_features=2, max_depth=100, min_samples_leaf=1, min_samples_split=2, sample_share=1
        )
