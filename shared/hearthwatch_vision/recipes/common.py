"""What recipes of every kind have."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hearthwatch_core.text import Name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sobel(Section):
    type: Literal["sobel"] = "sobel"
    share: float = Field(0.5, gt=0, le=1)
    """How much of the result is the edges. The rest is the picture, with a flame's colour."""


class Bilateral(Section):
    type: Literal["bilateral"] = "bilateral"
    radius: int = Field(2, ge=1, le=7)
    sigma_colour: float = Field(30, gt=0)
    sigma_space: float = Field(2, gt=0)


Filter = Annotated[Sobel | Bilateral, Field(discriminator="type")]


class Range(Section):
    """Of whole numbers, if the setting takes only those."""

    low: float
    high: float
    log: bool = False
    step: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low > self.high or (self.log and (self.low <= 0 or self.step)):
            raise ValueError("low must not be above high, and log needs low above 0 and no step")
        return self


Choice = Annotated[int | float | bool | str, Field(union_mode="left_to_right")]
Space = dict[str, Range | Annotated[list[Choice], Field(min_length=1)]]
"""By a setting's dotted name: a range, or a list of choices."""


class Data(Section):
    """Which of a data set's stills are used, and what they are called."""

    sources: tuple[str, ...] = ()
    """Only these. Empty for all."""
    label: Literal["label", "burning"] = "label"
    """The field that gives a picture's class, where the data set has it."""
    ignored_classes: tuple[str, ...] = ()
    most_per_class: int | None = Field(None, ge=1)


class Common(Section):
    name: Name
    hazards: dict[str, Literal["fire", "smoke", "none"]] = {}
    """What a class stands for, where its name does not say."""
    data: Data = Data()
    search: Space = {}
