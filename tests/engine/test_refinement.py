import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import alphabetkit as ak
from alphabetkit.arrays import offsets_of
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.refinement import refined
from alphabetkit.methods.loading import load_method
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job


def measures_of(database, *hits):
    """Each hit is a query, a target, the first position in each, and a length without gaps."""
    paths = [np.arange(hit[4], dtype=np.int32)[:, None] + np.int32(hit[2:4]) for hit in hits]
    ends, (queries, targets) = offsets_of(list(map(len, paths))), np.array(hits).T[:2]
    spans = np.column_stack([ends[:-1], ends[1:]])
    alignments = Alignments(queries, targets, np.arange(1.0, len(hits) + 1), spans, np.concatenate(paths))
    return Measures(alignments, database, database)


def in_a_row(name, *chains):
    """One chain of several, each turned and far from the others."""
    turns = Rotation.random(len(chains), rng=0).as_matrix()
    ca = np.concatenate([chain.ca @ turns[k] + 100 * k for k, chain in enumerate(chains)])
    return ak.Chain(name, "".join(chain.sequence for chain in chains), {"ca": ca})


@pytest.fixture(scope="module")
def letters_only(builtin):
    """Hits of a weak method between chains that TM-align has aligned, and its two scores for each."""
    reference = builtin.alignments.to_pylist()[::12]
    reference.sort(key=lambda row: [builtin.chains.index(row[side]) for side in ("query", "target")])
    pairs = np.array([[builtin.chains.index(row[side]) for row in reference] for side in ("query", "target")])
    database = builtin.database
    hits = Search(Job(load_method("3di"), database, database), database).compared(*pairs)
    return hits.measures, np.array([[row["qtmscore"], row["ttmscore"]] for row in reference])


def test_it_reaches_tm_align_from_a_local_alignment(letters_only):
    before, reference = letters_only
    after = Measures(refined(before), *before.databases)
    old, new = (np.column_stack([m["qtmscore"], m["ttmscore"]]) - reference for m in (before, after))
    assert (old.min(axis=1) >= -0.02).mean() < 0.5
    assert (new.min(axis=1) >= -0.02).mean() >= 0.9
    assert abs(np.median(new)) < 0.01
    for name in ("queries", "targets", "scores"):
        assert np.array_equal(getattr(after.alignments, name), getattr(before.alignments, name))
    assert all((np.diff(after.alignments.path(k), axis=0) > 0).all() for k in range(len(reference)))


def test_a_hit_does_not_depend_on_those_of_other_pairs(letters_only):
    measures, _ = letters_only
    together = refined(measures)
    for k in range(0, len(together), 9):
        alone = refined(Measures(measures.alignments.take(np.array([k])), *measures.databases))
        assert np.array_equal(alone.path(0), together.path(k))


def test_a_hit_out_of_register_is_put_right(chains):
    database, length = ak.open_database(chains), chains.lengths[3]
    path = refined(measures_of(database, (3, 3, 5, 20, 20))).path(0)
    assert path.tolist() == [[k, k] for k in range(length)]


def test_each_repeat_keeps_its_own_hit(chains):
    domain, size = chains[3], len(chains[3])
    database = ak.Database(ak.Chains.of([in_a_row("one", domain), in_a_row("three", domain, domain, domain)]))
    found = refined(measures_of(database, *((0, 1, 20 * k, k * (size + 20) + 3, 15) for k in (2, 0, 1))))
    for row, k in enumerate((2, 0, 1)):
        assert found.path(row).tolist() == [[i, k * size + i] for i in range(size)]


def test_a_hit_does_not_move_to_a_better_domain_of_a_long_chain(chains):
    domain, other = chains[3], chains[7]
    database = ak.Database(ak.Chains.of([in_a_row("long", other, domain), in_a_row("one", domain)]))
    path = refined(measures_of(database, (0, 1, 5, 5, 20))).path(0)
    assert path[0, 0] < 25
    assert path[-1, 0] < len(other)


def test_empty_and_tiny_hits(chains):
    database = ak.Database(
        ak.Chains.of([in_a_row("a", chains[0]), ak.Chain("b", "GG", {"ca": chains[0].ca[:2]})])
    )
    assert len(refined(Measures(Alignments.none(), database, database))) == 0
    found = refined(measures_of(database, (0, 0, 0, 0, 0), (0, 1, 0, 0, 1), (1, 1, 0, 0, 2)))
    assert np.diff(found.spans).ravel().tolist() == [0, 2, 2]
