"""What a search reports unless told otherwise. Kept apart so that ``--help`` need not load the engine."""

MAX_HITS = 1000
EVALUE = 10.0
MAX_SUPERPOSED = 10
COMPLEX_EVALUE = 1.0  # chance hits between chains would double the time and find nothing
COMPLEX_COLUMNS = ("query", "target", "qtmscore", "ttmscore", "qchains", "tchains", "rmsd", "evalue")
DOMAIN_EVALUE = 0.01
DOMAIN_COLUMNS = (
    *("query", "domain", "qstart", "qend", "target", "label"),
    *("tstart", "tend", "tlen", "fident", "evalue", "bits"),
)
COLUMNS = (
    *("query", "target", "fident", "alnlen", "mismatch", "gapopen"),
    *("qstart", "qend", "tstart", "tend", "evalue", "bits"),
)
