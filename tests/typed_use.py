"""What a user's type checker must see. mypy checks this file, and nothing runs it."""

from pathlib import Path
from typing import assert_type

import pyarrow as pa

import alphabetkit as ak
from alphabetkit import fitting, geometry
from alphabetkit.arrays import Array

chains = ak.read_chains("structures")
assert_type(chains[0], ak.Chain)
assert_type(chains.ca, Array)
assert_type(ak.benchmark().interval("3di").low, float)
assert_type(ak.evaluate("3dn").verdicts[0].adds, bool)
assert_type(ak.tune("3di").method, ak.Method)
assert_type(ak.new_plugin("mine"), Path)
assert_type(geometry.bin_neighbours(chains), geometry.Neighbourhoods)
assert_type(fitting.karlin_altschul(chains.ca, chains.ca), tuple[float, float])
assert_type(ak.search(chains, chains, max_hits=3), pa.Table)
assert_type(ak.search(chains, chains, output="hits.tsv"), None)
