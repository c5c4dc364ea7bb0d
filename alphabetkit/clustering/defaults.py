"""What links two entries unless told otherwise. Kept apart so that ``--help`` need not load the engine."""

BITS, COVERAGE = 27.0, 0.7
COMMUNITY_EVALUE, COMMUNITY_COVERAGE = 0.1, 0.6
TMSCORE, COMMUNITY_TMSCORE = 0.6, 0.5  # for a method with no calibration, which has neither bits nor E-values
