"""The fitted models of a method, and whether its components still behave as they did when those were fitted."""

from collections.abc import Iterator, Mapping

from alphabetkit.components.behaviour import (
    BEHAVIOUR,
    Observed,
    behaves_as,
    require_as_fitted,
    unpacked_behaviour,
)
from alphabetkit.components.interfaces import Component
from alphabetkit.errors import MethodError
from alphabetkit.methods.method import Method
from alphabetkit.models import Model


def roles_of(method: Method) -> dict[str, Component]:
    roles: dict[str, Component] = {f"channel {k}": c.scorer for k, c in enumerate(method.channels, 1)}
    roles |= {f"prefilter channel {k}": c.scorer for k, c in enumerate(method.prefilter_channels, 1)}
    roles |= {"gap factor": method.gap_factor} if method.gap_factor else {}
    return roles | {"combiner": method.combiner, "ranker": method.ranker}


def models_of(method: Method) -> list[Model]:
    components = [*roles_of(method).values(), *method.alphabets]
    fitted = [component.model for component in components if component.has_model]
    return [*fitted, method.calibration.model] if method.calibration else fitted


def edited(method: Method, observed: Mapping[str, Observed]) -> Iterator[Component]:
    """Those of its components that no longer give what was observed in their roles."""
    return (each for role, each in roles_of(method).items() if not behaves_as(each, observed.get(role, {})))


def check_fits(method: Method) -> None:
    """Refuse a matrix, a ranker or a calibration that was fitted before an edit changed what it depends on."""
    for component in (*(channel.scorer for channel in method.channels), *method.alphabets, method.combiner):
        require_as_fitted(component)
    fits = {
        "ranker": (method.ranker.has_model and method.ranker.model, f"train {method.ranker.name} --method"),
        "calibration": (method.calibration and method.calibration.model, "calibrate"),
    }
    for key, (model, remedy) in fits.items():
        observed = unpacked_behaviour(model.evidence.get(BEHAVIOUR), model) if model else {}
        for component in edited(method, observed):
            raise MethodError(
                f"{method.name}: {key}: the {component.kind} '{component.name}' gives other results than when "
                f"this was fitted. Take it out, and fit a new one with 'alphabetkit {remedy}'"
            )
