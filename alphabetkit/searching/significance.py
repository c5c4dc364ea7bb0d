"""The bits of an alignment, by its shape or by its amino acids."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import TARGET, Measures
from alphabetkit.engine.sequence import sequence_evidence
from alphabetkit.geometry.domains import LEAST_PLDDT
from alphabetkit.methods.calibration import Calibration
from alphabetkit.searching.target_baselines import target_baselines

_TRUSTED_PLDDT = 62  # below it, a model's contacts count for less and less
_USUAL_EVIDENCE = 6  # bits; the amino acids along a chance alignment of shapes often give that much


def shape_bits(
    calibration: Calibration, measures: Measures, keys: Array, baselines: Array, is_folded: Array
) -> Array:
    """What the keys are worth, but no more than the conserved tertiary contacts and the amino acids bear out.

    Any two helices, or two extended stretches, match far better than the compact domains that keys are calibrated on.
    """
    theirs = _aligned_baselines(calibration, measures) if calibration.is_by_stretch else 0
    bits = calibration.bits(keys, baselines, theirs)
    if not (calibration.is_for_whole_proteins and all(side.has_coordinates for side in measures.databases)):
        return bits
    rows = np.arange(len(bits))
    if not measures.aligner.method.prefilter:  # most of these hits are too weak for any ceiling to lower
        rows = np.flatnonzero(bits > calibration.ceiling(np.zeros(1), np.zeros(1)))
        measures = Measures(measures.alignments.take(rows), *measures.databases, measures.aligner)
    plddt = np.nan_to_num(np.fmin(measures["query_plddt"], measures["target_plddt"]), nan=100)
    counts = is_folded[rows] * np.interp(plddt, [LEAST_PLDDT, _TRUSTED_PLDDT], [0, 1])
    most = calibration.ceiling(counts * measures["far_contacts"] * measures["lddt_far"], measures["aligned"])
    if measures.aligner.scoring.by_sequence and len(held := np.flatnonzero(bits[rows] > most)):
        evidence = sequence_evidence(measures.aligner, measures.alignments.take(held))
        most[held] += np.maximum(evidence - _USUAL_EVIDENCE, 0)
    bits[rows] = np.minimum(bits[rows], most)
    return bits


def _aligned_baselines(calibration: Calibration, measures: Measures) -> Array:
    """Of the targets' aligned stretches."""
    firsts, aligner = measures.starts(TARGET) + measures["target_start"], measures.aligner
    ends = firsts + np.maximum(measures["target_span"], 1)
    return target_baselines(calibration.model, aligner.scoring, aligner.target_letters, firsts, ends)


def sequence_bits(calibration: Calibration, aligner: Aligner, alignments: Alignments) -> Array:
    """For alignments of amino acids alone."""
    lengths = aligner.queries.chains.lengths[alignments.queries]
    return calibration.sequence_bits(sequence_evidence(aligner, alignments), lengths)
