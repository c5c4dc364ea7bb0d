"""Finding components by name: among installed plugins, and those registered in this process."""

import os
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import pluggy

from alphabetkit.components import hooks
from alphabetkit.components.behaviour import require_as_fitted
from alphabetkit.components.interfaces import KINDS, Alphabet, Combiner, Component, Ranker, Scorer
from alphabetkit.components.scripts import execute, read_script, split_script
from alphabetkit.components.vectors import EMBEDDING, from_model
from alphabetkit.errors import InputError, PluginError, suggest
from alphabetkit.models import Model

THIS_PROCESS = "this process"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class PluginEntry:
    """A row of ``plugins``: a component, or else an error.

    Attributes:
        kind: ``alphabet``, ``scorer``, ``combiner`` or ``ranker``; or ``plugin`` for one that failed to load.
        package: Where it comes from.
    """

    kind: str
    name: str
    package: str
    component: Component | None = None
    error: str | None = None


_registered: dict[tuple[str, str], PluginEntry] = {}
# For each script, the source that was last run and what it registered.
_scripts: dict[Path, tuple[bytes, list[Component]]] = {}
_running = threading.RLock()


def register[AnyComponent: Component](component: AnyComponent) -> AnyComponent:
    """Make a component known to this process. A second call with its name replaces it, as in a notebook."""
    entry = _entry(component, THIS_PROCESS)
    for other in _installed():
        if (other.kind, other.name) == (entry.kind, entry.name):
            raise PluginError(_clash([other, entry]))
    _registered[entry.kind, entry.name] = entry
    return component


def run_script(path: Path) -> list[Component]:
    """The components that a Python file registers. It runs again only once it has been edited, or they replaced."""
    with _running:
        source, (known, made) = read_script(path), _scripts.get(path.resolve(), (None, []))
        if source != known or not all(map(_is_registered, made)):
            before = {id(entry.component): entry for entry in _registered.values()}
            execute(source, path)
            made = [
                e.component for e in _registered.values() if e.component and id(e.component) not in before
            ]
            if not made:
                raise PluginError(
                    f"{path}: expected a use of @alphabetkit.alphabet or alphabetkit.register, found none"
                )
            _scripts[path.resolve()] = source, made
        return made


def script_of(component: Component) -> Path | None:
    """The script that registered this component, or the alphabet that its model was derived from."""
    derived = component.has_model and component.model.settings.get(EMBEDDING)
    wanted = ("alphabet", derived) if derived else (component.kind, component.name)
    for path, (_, made) in _scripts.items():
        if any((each.kind, each.name) == wanted and _is_registered(each) for each in made):
            return path
    return None


def plugins() -> list[PluginEntry]:
    """Every component with its package, and every broken plugin or clashing name with its error."""
    listed = []
    for entry in _entries():
        twins = _named(entry.kind, entry.name)
        clashes = entry.component is not None and len(twins) > 1
        listed.append(
            PluginEntry(entry.kind, entry.name, entry.package, error=_clash(twins)) if clashes else entry
        )
    return sorted(listed, key=lambda entry: ([*KINDS, "plugin"].index(entry.kind), entry.name))


def names(*kinds: str) -> set[str]:
    return {entry.name for entry in _entries() if entry.kind in kinds}


def is_model_path(reference: object) -> bool:
    """Names hold no dot and no slash, so anything else is a file."""
    return isinstance(reference, os.PathLike) or any(mark in str(reference) for mark in "./\\")


def find(reference: str | os.PathLike[str] | Model, *kinds: str, imported: Sequence[Alphabet] = ()) -> Any:
    """The component of the first of these kinds that has this name; or, for a model or its path, the one that
    it was fitted for, using it. ``imported`` alphabets, which databases bring, yield to others of their names.

    ``FILE.py`` is the one that this script registers, and ``FILE.py:REFERENCE`` runs it before looking.
    """
    if script := split_script(reference):
        made = run_script(Path(script[0]))
        return find(script[1], *kinds, imported=imported) if script[1] else _only(made, kinds, script[0])
    if not isinstance(reference, Model) and is_model_path(reference):
        reference = Model.load(Path(reference))
    if isinstance(reference, Model):
        if reference.kind not in kinds:
            raise PluginError(
                f"the model '{reference.name}': expected one of kind {' or '.join(kinds)}, got {reference.kind}"
            )
        fitted = _using(reference, imported)
        if not isinstance(fitted, Ranker):  # the method checks a ranker, together with what it was fitted for
            require_as_fitted(fitted)
        return fitted
    brought = {alphabet.name: alphabet for alphabet in imported if alphabet.kind in kinds}
    known = names(*kinds).union(brought)
    name = str(reference) if str(reference) in known else str(reference).lower()  # people write 3Di
    for kind in kinds:
        match _named(kind, name):
            case [entry]:
                return entry.component
            case [_, *_] as twins:
                raise PluginError(_clash(twins))
    if name in brought:
        return brought[name]
    raise PluginError(_unknown(str(reference), kinds[0], known))


def get_alphabet(
    reference: str | os.PathLike[str] | Model | Alphabet, *, imported: Sequence[Alphabet] = ()
) -> Alphabet:
    """An alphabet by its name, or from a model that ``train`` made. It may be one of a database's ``imported``."""
    return reference if isinstance(reference, Alphabet) else find(reference, "alphabet", imported=imported)


def get_combiner(reference: str | os.PathLike[str] | Model | Combiner) -> Combiner:
    """A combiner by its name, or from a model that ``train`` made."""
    return reference if isinstance(reference, Combiner) else find(reference, "combiner")


def get_ranker(reference: str | os.PathLike[str] | Model | Ranker) -> Ranker:
    """A ranker by its name, or from a model that ``train`` made."""
    return reference if isinstance(reference, Ranker) else find(reference, "ranker")


def _using(model: Model, imported: Sequence[Alphabet]) -> Component:
    name, kind = model.name, model.kind
    if EMBEDDING in model.settings:
        name, kind = model.settings[EMBEDDING], "alphabet"
    if name not in names(kind, "plugin") and all(name != alphabet.name for alphabet in imported):
        raise PluginError(
            f"the model is for the {kind} '{name}', and no {kind} is named '{name}'. Install its plugin, name its "
            f"script before the model (SCRIPT.py:MODEL.npz), or give its letters as {name}=FILE"
        )
    owner = find(name, kind, imported=imported)
    return from_model(model, owner) if EMBEDDING in model.settings else owner.using(model)


def _only(made: list[Component], kinds: Sequence[str], script: str) -> Component:
    """A scorer stands for its alphabet too."""
    usable = [component for component in made if component.kind in kinds]
    scored = [component.alphabet for component in usable if isinstance(component, Scorer)]
    usable = [component for component in usable if all(component is not each for each in scored)]
    if len(usable) != 1:
        listed = ", ".join(sorted(component.name for component in usable)) or "none"
        raise InputError(
            f"{script}: expected a script that registers one {' or '.join(sorted(kinds))}, got {listed}"
            + (f"; choose one, as in {script}:{usable[0].name}" if usable else "")
        )
    return usable[0]


def _is_registered(component: Component) -> bool:
    entry = _registered.get((component.kind, component.name))
    return entry is not None and entry.component is component


def _entries() -> list[PluginEntry]:
    return [*_installed(), *_registered.values()]


def _named(kind: str, name: str) -> list[PluginEntry]:
    return [entry for entry in _entries() if (entry.kind, entry.name) == (kind, name)]


def _clash(twins: list[PluginEntry]) -> str:
    packages = " and ".join(entry.package for entry in twins)
    return f"the {twins[0].kind} '{twins[0].name}' is registered by both {packages}; rename or remove one"


def _unknown(name: str, kind: str, known: set[str]) -> str:
    broken = [entry for entry in _installed() if entry.error]
    culprits = [entry for entry in broken if entry.name == name]
    failures = [f"The plugin '{e.name}' of {e.package} failed to load: {e.error}" for e in culprits or broken]
    unknown = [] if culprits else [f"no {kind} is named '{name}'. {suggest(name, known)}"]
    return " ".join(unknown + failures)


def _entry(component: object, package: str, kinds: tuple[str, ...] = tuple(KINDS)) -> PluginEntry:
    if not isinstance(component, Component) or component.kind not in kinds:
        raise PluginError(f"expected an instance of {' or '.join(map(str.title, kinds))}, got {component!r}")
    name = getattr(component, "name", None)
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        raise PluginError(f"{type(component).__name__}.name: expected letters, digits, - and _, got {name!r}")
    return PluginEntry(component.kind, name, package, component)


@cache
def _installed() -> list[PluginEntry]:
    # Each plugin gets its own manager: pluggy's loader stops at a broken one, and skips a repeated name.
    entries: list[PluginEntry] = []
    packages: dict[object, str] = {}
    for point in metadata.entry_points(group=hooks.PROJECT):
        if point.dist not in packages:
            packages[point.dist] = point.dist.name if point.dist else point.module
        package = f"{packages[point.dist]} ({point.module})"
        try:
            manager = pluggy.PluginManager(hooks.PROJECT)
            manager.add_hookspecs(hooks)
            manager.register(point.load())
            manager.check_pending()
            entries += [
                _entry(component, package, (kind,))
                for kind in KINDS
                for returned in getattr(manager.hook, f"register_{kind}s")()
                for component in returned
            ]
        except (Exception, SystemExit) as error:
            entries.append(
                PluginEntry("plugin", point.name, package, error=f"{type(error).__name__}: {error}")
            )
    return entries
