"""Which parts of structure files to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from alphabetkit.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """Which chains and models to read, and what a bad file does.

    Attributes:
        chains: Author chain ids, as a sequence or as ``"A,B"``. By default every protein chain.
        models: ``"first"``, ``"all"``, or places in the file from 1, as a sequence or as ``"1,3"``. ``"first"``
            leaves out only further conformations, not other proteins or the copies in an assembly.
        strict: Stop at a bad file. By default it is named, skipped and counted.
    """

    chains: str | Sequence[str] | None = None
    models: str | int | Sequence[int] = "first"
    strict: bool = False

    def __post_init__(self) -> None:
        if self.chains is not None:
            ids = self.chains.split(",") if isinstance(self.chains, str) else self.chains
            object.__setattr__(self, "chains", tuple(str(chain).strip() for chain in ids))
        object.__setattr__(self, "models", _models(self.models))


def _models(models: str | int | Sequence[int]) -> str | tuple[int, ...]:
    if isinstance(models, str) and models.lower() in ("first", "all"):
        return models.lower()
    parts = str(models).split(",") if isinstance(models, str | int) else [str(model) for model in models]
    if not parts or not all(part.strip().isdecimal() and int(part) > 0 for part in parts):
        raise InputError(f"models: expected first, all, or numbers from 1 such as 1,3; got '{models}'")
    return tuple(int(part) for part in parts)
