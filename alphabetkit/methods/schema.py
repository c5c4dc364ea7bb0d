"""The keys of a method in TOML, and the messages for mistakes in them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from alphabetkit.errors import MethodError, suggest

DEFAULT_GRID = 0.01
REALIGN_GRID = 0.05


def _cost(value: float) -> float:
    if value < 0:
        raise ValueError(f"gaps are costs, so write {-value:g} where the 3Dn paper would write {value:g}")
    return value


Cost = Annotated[float, AfterValidator(_cost), Field(le=10_000)]
Count = Annotated[int, Field(ge=1, le=10**9)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Gaps(Table):
    gap_open: Cost
    gap_extend: Cost

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.gap_open == 0:
            raise ValueError("gap_open: expected a cost above 0, got 0")
        if self.gap_extend > self.gap_open:
            raise ValueError(
                f"gap_extend: expected at most gap_open ({self.gap_open:g}), got {self.gap_extend:g}"
            )
        return self


class ChannelTable(Table):
    scorer: str
    weight: float = Field(default=1.0, gt=0)


class Prefilter(Table):
    """Score pairs, and align only the best. The grid and gap costs default to the method's.

    ``channel`` gives it substitution matrices of its own. With a ``stride``, it scores only one in so many of a
    target's residues. With ``relatives``, so many of a query's sure hits are searched in turn, and their hits count
    towards its own.
    """

    candidates: Count = 300
    channel: list[ChannelTable] | None = Field(default=None, min_length=1)
    relatives: int | None = Field(default=None, ge=1, le=1000)
    share: float = Field(default=0.025, ge=0.005, le=1)
    stride: int = Field(default=1, ge=1, le=8)
    grid: float | None = Field(default=None, ge=1e-4, le=100)
    gap_open: Cost | None = None
    gap_extend: Cost | None = None


class Realign(Gaps):
    """Align each candidate again, on geometry.

    With a ``margin``, it looks only at the stretch of the target that the query could reach, and so much more.
    """

    gap_open: Cost = 1.5
    gap_extend: Cost = 0.05
    rounds: int = Field(default=1, ge=1, le=10)
    seeding: int = Field(default=1, ge=0, le=5)
    letter_weight: float = Field(default=0.35, ge=0, le=1)
    gain: float = Field(default=3.0, gt=0, le=100)
    distance: float = Field(default=3.5, ge=0.1, le=100)
    offset: float = Field(default=0.3, ge=0, le=100)
    margin: int | None = Field(default=None, ge=0, le=100_000)


class MethodTable(Gaps):
    description: str = ""
    grid: float = Field(default=DEFAULT_GRID, ge=1e-4, le=100)
    combiner: str = "weighted-sum"
    ranker: str = "score"
    calibration: str | None = None
    gap_factor: str | None = None
    channel: list[ChannelTable] = Field(min_length=1)
    prefilter: Prefilter | None = None
    realign: Realign | None = None


def validate(table: Mapping[str, Any], source: str) -> MethodTable:
    """Check a method's keys. ``source`` names it in messages."""
    try:
        return MethodTable.model_validate(dict(table))
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, so it comes first.
        mistakes = sorted(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
        raise MethodError("\n".join(f"{source}: {_describe(mistake)}" for mistake in mistakes)) from None


def _describe(mistake: Mapping[str, Any]) -> str:
    path = mistake["loc"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
    match mistake["type"]:
        case "extra_forbidden":
            problem = f"unknown key. {suggest(str(path[-1]), _table_at(path[:-1]).model_fields)}"
        case "missing":
            problem = "this key is required"
        case "value_error":
            problem = str(mistake["ctx"]["error"])
        case "list_type" | "too_short":
            problem = f"expected one or more [[{key}]] tables, with double brackets"
        case "model_type":
            problem = f"expected a table, got {mistake['input']!r}"
        case _:
            problem = f"{mistake['msg'].replace('Input should be', 'expected')}, got {mistake['input']!r}"
    return f"{key}: {problem}" if key else problem


def _table_at(path: tuple[str | int, ...]) -> type[Table]:
    if "channel" in path:
        return ChannelTable
    return get_args(MethodTable.model_fields[str(path[0])].annotation)[0] if path else MethodTable
