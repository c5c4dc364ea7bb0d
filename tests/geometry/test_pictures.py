import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import alphabetkit as ak
from alphabetkit import geometry
from alphabetkit.geometry.pictures import letter_neighbourhoods
from alphabetkit.storage.stored import symbols_of


def test_a_letter_is_the_mean_of_its_residues(chains):
    track = np.random.default_rng(0).integers(0, 3, (chains.residues, 2))
    means, dense = letter_neighbourhoods(chains, track, 4), geometry.bin_neighbours(chains).n_hot()
    np.testing.assert_allclose(means[4 + 2], dense[track[:, 1] == 2].mean(axis=0), atol=1e-6)
    assert not means[3].any()
    assert "1.C (" in "".join(
        text.get_text() for text in geometry.draw_letters(chains, track, 4).axes[0].texts
    )


def test_a_neighbour_is_drawn_where_it_lies():
    cells = np.zeros(geometry.PAPER_GRID.shape)
    cells[0, 4, 2, 0] = 1  # a strand, in the outer shell, along y and near z
    wedges, outlines, _ = geometry.draw_neighbourhoods(cells.reshape(1, -1)).axes[0].collections
    inked = np.flatnonzero(wedges.get_facecolor()[:, :3].min(axis=1) < 1)
    assert (inked // 75).tolist() == [0, 0, 1, 1]
    disc, half = (wedges.get_paths()[k].vertices.mean(axis=0) for k in inked[:2])
    centre = outlines.get_paths()[0].get_extents().get_points().mean(axis=0)
    np.testing.assert_allclose(disc - centre, (0, 0.9), atol=0.05)
    assert half[1] - centre[1] > 0.8 and half[0] > centre[0] + 1


def test_letters_are_named_as_in_fasta():
    for alphabet in map(ak.get_alphabet, ("3di", "3dn")):
        assert "".join(geometry.letter_names(alphabet.size, alphabet.symbols)) == symbols_of(alphabet)


@pytest.mark.parametrize("name", ["3dn", "dihedral", "vqvae"])
def test_plugins_draw_their_letters(name):
    canvas = FigureCanvasAgg(ak.get_alphabet(name).picture())
    canvas.draw()
    assert 0.05 < (np.asarray(canvas.buffer_rgba())[..., :3].min(axis=2) < 250).mean() < 0.9


def test_a_title_is_text_not_mathematics(chains):
    chain = ak.Chain("$\\nonsense{$", chains[0].sequence, chains[0].atoms)
    figure = ak.get_alphabet("3dn").blurring_picture(chain, 20)
    FigureCanvasAgg(figure).draw()
    assert figure.axes[0].texts[-1].get_text().endswith(chain.name)


def test_too_many_letters_are_refused(chains):
    with pytest.raises(ak.InputError, match="1024"):
        geometry.draw_letters(chains, np.zeros(chains.residues, int), 4096)
