"""What a search reports unless told otherwise. Kept apart so that ``--help`` need not load the engine."""

MAX_HITS = 1000
EVALUE = 10.0
COLUMNS = (
    *("query", "target", "fident", "alnlen", "mismatch", "gapopen"),
    *("qstart", "qend", "tstart", "tend", "evalue", "bits"),
)
