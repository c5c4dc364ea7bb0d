"""The pluggy hooks. They only register: none runs for a residue or a pair."""

from collections.abc import Iterable

import pluggy

from alphabetkit.components.interfaces import Alphabet, Combiner, Ranker, Scorer

PROJECT = "alphabetkit"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_alphabets() -> Iterable[Alphabet]:
    """Return or yield the plugin's alphabets."""
    return ()


@hookspec
def register_scorers() -> Iterable[Scorer]:
    """Return or yield the plugin's scorers."""
    return ()


@hookspec
def register_combiners() -> Iterable[Combiner]:
    """Return or yield the plugin's combiners."""
    return ()


@hookspec
def register_rankers() -> Iterable[Ranker]:
    """Return or yield the plugin's rankers."""
    return ()
