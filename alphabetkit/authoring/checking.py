"""Holding a component to its contract, from the command line or from pytest."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from alphabetkit.authoring.checks import CHECKS
from alphabetkit.authoring.probes import SAMPLE_METHOD
from alphabetkit.components.catalog import find, is_model_path, names, run_script
from alphabetkit.components.interfaces import KINDS, Alphabet, Combiner, Component, Ranker, Scorer
from alphabetkit.components.scripts import split_script
from alphabetkit.datasets.loading import load_dataset
from alphabetkit.errors import AlphabetkitError, InputError, PluginError
from alphabetkit.methods.loading import is_named_letters
from alphabetkit.progress import progress
from alphabetkit.training.train import train

Subject = str | os.PathLike[str] | Component


@dataclass(frozen=True)
class Check:
    """One check of one component. Calling it raises ``PluginError`` if the component fails."""

    component: Component
    contract: Callable[[Any], None]
    fitted: Callable[[], Component]  # the component with a model, which is made once for all its checks

    @property
    def name(self) -> str:
        return self.contract.__name__

    def __call__(self) -> None:
        try:
            self.contract(self.fitted())
        except Exception as error:
            cause = error if isinstance(error, AlphabetkitError) else f"{type(error).__name__}: {error}"
            raise PluginError(f"{self}: {cause}") from error

    def __str__(self) -> str:
        return f"{self.component.kind} {self.component.name}: {self.name}"


def checks_for(subject: Subject) -> list[Callable[[], None]]:
    """The checks that ``check`` runs, to give to ``pytest.mark.parametrize``. Listing them runs nothing.

    Calling one raises ``PluginError`` if the component fails it, and ``str`` gives its name.
    """
    checks: list[Callable[[], None]] = []
    for component in _components(subject):
        fitted = cache(partial(_fitted, component))
        checks += [Check(component, contract, fitted) for contract in CHECKS[component.kind]]
    return checks


def check(subject: Subject) -> dict[str, str | None]:
    """Run every check, on real chains. What has a ``fit`` and no model is first fitted on the built-in set.

    Args:
        subject: A component, a model file, a script that registers components, or a name, which stands for
            all components of that name.

    Returns:
        For each check's name, None if it passed and otherwise what went wrong.

    >>> check("score")["ranker score: determinism"] is None
    True
    """
    checks, results = checks_for(subject), dict[str, str | None]()
    with progress("Checking", len(checks)) as advance:
        for one in checks:
            try:
                one()
                results[str(one)] = None
            except PluginError as error:
                results[str(one)] = str(error).removeprefix(f"{one}: ")
            advance(1)
    return results


def _components(subject: Subject) -> list[Component]:
    if isinstance(subject, Component):
        return [subject]
    if (script := split_script(subject)) and not script[1]:
        return run_script(Path(script[0]))
    if is_named_letters(subject):
        raise InputError(
            f"{subject}: letters from a file have no code to check; 'alphabetkit evaluate' measures them"
        )
    kinds = [] if is_model_path(subject) else [kind for kind in KINDS if subject in names(kind)]
    return [find(subject, kind) for kind in kinds] or [find(subject, *KINDS)]


def _fitted(component: Component) -> Component:
    if component.has_model or not component.can_fit:
        return component
    if isinstance(component, Ranker | Combiner):
        return component.using(train(component, method=SAMPLE_METHOD))
    assert isinstance(component, Alphabet | Scorer)
    return component.using(component.fit(load_dataset().training_set()))
