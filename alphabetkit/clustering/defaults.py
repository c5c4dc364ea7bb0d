"""What links two entries unless told otherwise. Kept apart so that ``--help`` need not load the engine.

The TM-scores are for a method with no calibration, which has neither bits nor E-values.
"""

BITS, COVERAGE, TMSCORE = 27.0, 0.7, 0.6
COMMUNITY_BITS, COMMUNITY_COVERAGE, COMMUNITY_TMSCORE = 18.0, 0.6, 0.5
