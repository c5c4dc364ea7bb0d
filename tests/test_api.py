"""The public names are a promise. Adding or removing one means changing this list."""

import dataclasses
import importlib
import inspect
import re
import runpy
import typing
from functools import cached_property
from pathlib import Path

import pytest

PUBLIC = {
    "alphabetkit": """
        annotate cluster msa profile download entries export info remove ComplexAlignment MultipleAlignment Page show
        align benchmark calibrate check createdb dataset encode evaluate new_plugin plugins search train tune
        search_batches read_chains open_database encode_track import_track load_dataset load_method save_method
        Alignment Benchmark Evaluation HitTable Interval PluginEntry Tuning Verdict
        Chain Chains Database Dataset ReadOptions TrainingSet Channel Method Model
        Alphabet Combiner MatrixScorer Ranker Scorer WeightedSum
        alphabet checks_for get_alphabet get_scorer hookimpl register sharpen_matrices
        figures show_progress write_report AlphabetkitError InputError MethodError PluginError
    """,
    "alphabetkit.arrays": "Array batches frozen offsets_of",
    "alphabetkit.compute": """
        compiled inlined simd ordered_map dense_layer nearest_centre jaccard pack_levels pack_vectors TOP_LEVEL
    """,
    "alphabetkit.fitting": """
        substitution_matrix count_pairs mutual_information karlin_altschul merge_letters kmeans assign_clusters
        find_landmarks log_odds_table look_up ranking_loss aligned_only sample_indexes import_extra progress
    """,
    "alphabetkit.geometry": """
        virtual_cb residue_frames torsions torsion_vectors find_neighbours nearest_neighbour Neighbours
        most_neighbours bin_neighbours Neighbourhoods Grid PAPER_GRID BinTable
        draw_letters draw_neighbourhoods letter_names vectors
    """,
    "alphabetkit.reports.figures": """
        sensitivity_bars sensitivity_curves precision_recall errors_per_query sensitivity_by_class lddt_by_class
        lddt_by_length_ratio substitution_matrix cooccurrence paired_gains channel_gains letter_usage
    """,
}
CONSTANTS = ("Array", "TOP_LEVEL", "PAPER_GRID", "hookimpl")


def public_objects():
    for module, names in PUBLIC.items():
        for name in names.split():
            if name not in CONSTANTS:
                yield name, getattr(importlib.import_module(module), name)


def is_described(value):
    text = inspect.getdoc(value) or ""
    return bool(text) and not (dataclasses.is_dataclass(value) and text.startswith(f"{value.__name__}("))


def classes_in(annotation):
    if isinstance(annotation, type) and annotation.__module__.startswith("alphabetkit"):
        yield annotation
    for inner in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from classes_in(inner)


@pytest.mark.parametrize("module", PUBLIC)
def test_the_names_are_these(module):
    assert sorted(importlib.import_module(module).__all__) == sorted(PUBLIC[module].split())


def test_the_references_are_what_their_tool_writes():
    pages = runpy.run_path(Path(__file__).parents[1] / "tools" / "references.py")["pages"]()
    for path, text in pages.items():
        # How a command's help is laid out depends on typer's version, so only its names must be the same.
        pattern = r"^## .*|--\w+" if path.name == "commands.md" else r"\S+"
        written, wanted = (
            re.findall(pattern, each, re.MULTILINE) for each in (path.read_text("utf-8"), text)
        )
        assert written == wanted, "run tools/references.py"


def test_every_name_and_member_has_a_docstring():
    bare = []
    for name, value in public_objects():
        described = {name: value}
        for member in dir(value) if isinstance(value, type) else ():
            found = inspect.getattr_static(value, member)
            is_code = inspect.isfunction(found) or isinstance(found, property | cached_property | classmethod)
            if is_code and not member.startswith("_"):
                described[f"{name}.{member}"] = getattr(value, member)
        bare += [title for title, each in described.items() if not is_described(each)]
    assert bare == []


def test_functions_return_only_public_classes():
    classes = tuple(value for _, value in public_objects() if isinstance(value, type))
    functions = {name: value for name, value in public_objects() if inspect.isfunction(value)}
    hidden = [
        f"{name} returns {returned.__name__}"
        for name, function in functions.items()
        for returned in classes_in(inspect.signature(function).return_annotation)
        if not issubclass(returned, classes)
    ]
    assert hidden == []
