"""The settings of computed groups, apart from the code so that the command line shows them without loading it."""

# The TM-scores, over the longer chain, that join a family, a superfamily and a fold.
THRESHOLDS = (0.8, 0.65, 0.55)
# How many of the likeliest others each structure is aligned with.
NEIGHBOURS = 40
