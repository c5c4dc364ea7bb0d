import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.building import jobs


@pytest.fixture(scope="session")
def sharded(builtin, tmp_path_factory):
    """The built-in set, stored in several shards."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "SHARD_RESIDUES", builtin.chains.residues // 5)
        database = ak.createdb(builtin.chains, tmp_path_factory.mktemp("sharded") / "db")
    assert len(database.starts) > 5
    return database


@pytest.fixture(scope="session")
def large(builtin, tmp_path_factory):
    """Enough entries to be screened: the built-in set among 21,000 short pieces of its chains."""
    chains, rng = builtin.chains, np.random.default_rng(0)
    starts = rng.integers(chains.residues - 12, size=21_000)
    rows = np.concatenate([np.arange(chains.residues), (starts[:, None] + np.arange(12)).ravel()])
    offsets = np.append(chains.offsets, chains.residues + 12 * np.arange(1, len(starts) + 1))
    names = [*chains.names, *(f"piece{k}" for k in range(len(starts)))]
    grown = ak.Chains(
        names, offsets, chains.sequence[rows], {a: xyz[rows] for a, xyz in chains.atoms.items()}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "SHARD_RESIDUES", grown.residues // 3)
        return ak.createdb(grown, tmp_path_factory.mktemp("large") / "db")


@pytest.fixture(scope="session")
def bent_copies(builtin):
    """Six full-length copies of each training chain, each bent a little and with its sequence shuffled."""
    rng, copies = np.random.default_rng(0), []
    for chain in builtin.chains.take(np.tile(builtin.indexes("train"), 6)):
        shift = 1.5 * np.sin(chain.ca @ rng.normal(0, 0.06, (3, 3)) + rng.uniform(0, 7, 3))
        atoms = {atom: xyz + shift for atom, xyz in chain.atoms.items()}
        copies.append(ak.Chain(f"copy{len(copies)}", "".join(rng.permutation(list(chain.sequence))), atoms))
    return ak.Chains.of(copies)
