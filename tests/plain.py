"""Plain, slow versions of what the engine computes: the oracles for its tests."""

import numpy as np


def best_score(cells, gap_open, gap_extend):
    """Affine Smith–Waterman on a matrix of integers. ``gap_open`` may be a list, for gaps after each row."""
    columns, openings = cells.shape[1], np.broadcast_to(gap_open, len(cells)).tolist()
    best, above, down = 0, [0] * (columns + 1), [0] * (columns + 1)
    for i, scores in enumerate(cells.tolist()):
        here, across = [0] * (columns + 1), 0
        for j in range(1, columns + 1):
            down[j] = max(down[j] - gap_extend, above[j] - openings[i - 1])
            across = max(across - gap_extend, here[j - 1] - openings[i])
            here[j] = max(0, above[j - 1] + scores[j - 1], down[j], across)
        best, above = max(best, *here), here
    return best


def strided_score(cells, gap_open, gap_extend, stride):
    """The same, roughly, from one column in ``stride``. A gap runs either way, and may end in the next row."""
    matched, gaps, best = [0] * (len(cells) + stride), [0] * (len(cells) + 1), 0
    for scores in cells.T[::stride].tolist():
        matched = [0] * stride + [max(0, max(matched[i], gaps[i]) + score) for i, score in enumerate(scores)]
        for i, own in enumerate(matched[stride:], 1):
            gaps[i] = max(0, own - gap_open, max(gaps[i - 1], gaps[i]) - gap_extend)
        best = max(best, *matched)
    return best


def path_score(cells, path, gap_open, gap_extend):
    """What a list of aligned pairs scores. A gap on each side pays its own opening."""
    skipped = np.diff(path, axis=0) - 1
    assert (skipped >= 0).all()
    gaps = skipped[skipped > 0].astype(np.int64)
    return int(cells[path[:, 0], path[:, 1]].sum() - (gap_open + (gaps - 1) * gap_extend).sum())


def distances(points):
    return np.linalg.norm(points[:, None].astype(float) - points[None], axis=-1)


def lddts(query, target, path):
    """lDDT over the whole query, over the aligned residues, and as Foldseek's mean over residues."""
    ours = distances(query)
    near = (ours < 15) & ~np.eye(len(query), dtype=bool)
    aligned = np.ix_(path[:, 0], path[:, 0])
    change = np.abs(ours[aligned] - distances(target[path[:, 1]]))
    kept = sum(change < limit for limit in (0.5, 1, 2, 4)) / 4 * near[aligned]
    by_residue = kept.sum(axis=1) / np.maximum(near.sum(axis=1)[path[:, 0]], 1)
    return kept.sum() / near.sum(), kept.sum() / max(near[aligned].sum(), 1), by_residue.mean()
