"""Fixtures for tests that register components or install plugins."""

import importlib
import sys
import textwrap

import pytest

from alphabetkit.components import catalog


@pytest.fixture(autouse=True)
def forget_registrations(monkeypatch):
    monkeypatch.setattr(catalog, "_registered", dict(catalog._registered))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a one-module package with an entry point, for this process and its children."""
    site, modules = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))

    def install(package, source, point=None):
        (site / f"{package}.py").write_text(textwrap.dedent(source))
        info = site / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[alphabetkit]\n{point or package} = {package}\n")
        modules.append(package)
        importlib.invalidate_caches()
        catalog._installed.cache_clear()

    yield install
    for module in modules:
        sys.modules.pop(module, None)
    catalog._installed.cache_clear()
