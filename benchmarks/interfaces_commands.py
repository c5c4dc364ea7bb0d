"""The rows of ``interfaces.py`` that are whole processes."""

from interfaces_inputs import Peer, Row

UNCACHED = "env NUMBA_CACHE_DIR={out} "
THREADS = " --threads {threads}"
TM_ALIGN = (
    "import sys, gemmi, tmtools;"
    "chains = [gemmi.read_structure(path)[0][0] for path in sys.argv[1:]];"
    "xyz = [[residue.get_ca().pos.tolist() for residue in chain] for chain in chains];"
    "[tmtools.tm_align(a, b, len(a) * chr(65), len(b) * chr(65)) for k, a in enumerate(xyz) for b in xyz[:k]]"
)


def importing(modules: str) -> Peer:
    return Peer(f"importing {modules}", f"{{python}} -c 'import {modules}'")


def foldseek_search(query: str, target: str) -> Peer:
    target = target.replace("{db}", "{foldseek_db}")
    return Peer("Foldseek", f"foldseek easy-search {query} {target} {{out}}/hits {{out}}/tmp" + THREADS)


def search(name: str, query: str, target: str, options: str = "", prefix: str = "") -> Row:
    ours = f"{prefix}alphabetkit search {query} {target} -o {{out}}/hits {options}" + THREADS
    return Row(f"`search`, {name}", ours, foldseek_search(query, target))


def createdb(name: str, source: str) -> Row:
    peer = Peer("Foldseek", f"foldseek createdb {source} {{out}}/db" + THREADS)
    return Row(f"`createdb`, {name}", f"alphabetkit createdb {source} -o {{out}}/db" + THREADS, peer)


def cluster(name: str, source: str) -> Row:
    peer = Peer("Foldseek", f"foldseek easy-cluster {source} {{out}}/clusters {{out}}/tmp" + THREADS)
    return Row(f"`cluster`, {name}", f"alphabetkit cluster {source} -o {{out}}/clusters" + THREADS, peer)


def encode(name: str, source: str) -> Row:
    peer = Peer("Foldseek", f"foldseek structureto3didescriptor {source} {{out}}/letters" + THREADS)
    ours = f"alphabetkit encode {source} --alphabet 3di -o {{out}}/letters" + THREADS
    return Row(f"`encode` 3Di, {name}", ours, peer)


def tm_align(paths: str) -> Peer:
    return Peer("TM-align", f"{{python}} -c '{TM_ALIGN}' {paths}")


def fitting(name: str, line: str) -> Row:
    """These search or encode their dataset many times over, so they stand beside one search of it."""
    peer = Peer("Foldseek, all against all", foldseek_search("{builtin_files}", "{builtin_files}").work)
    return Row(f"{name}, built-in set", f"alphabetkit {line}" + THREADS, peer)


COMMANDS = [
    Row("`import alphabetkit`", "{python} -c 'import alphabetkit'", importing("sys")),
    Row("`--help`", "alphabetkit --help", importing("typer")),
    Row("`train --help`", "alphabetkit train --help", importing("typer")),
    Row("`plugins`", "alphabetkit plugins", importing("typer, numpy")),
    Row("`new-plugin`", "alphabetkit new-plugin example --parent {out}", importing("typer, numpy")),
    Row("`check` 3di", "alphabetkit check 3di", importing("typer, numpy")),
    search("first run", "{one}", "{db}", prefix=UNCACHED),
    search("one against one", "{one}", "{other}"),
    search("one against the stored set", "{one}", "{db}"),
    search("one against the set's files", "{one}", "{files}"),
    search("500 against one", "{many}", "{one}"),
    search("100 against the stored set", "{hundred}", "{db}"),
    search("the same, `sensitive`", "{hundred}", "{db}", "--method sensitive"),
    search("the same, two iterations", "{hundred}", "{db}", "--iterations 2"),
    search("the same, refined", "{hundred}", "{db}", "--refine"),
    Row(
        "`search`, the same, as a page",
        "alphabetkit search {hundred} {db} -o {out}/hits.html" + THREADS,
        foldseek_search("{hundred}", "{db}"),
    ),
    search("one against the stored set, `sensitive`", "{one}", "{db}", "--method sensitive"),
    search("676 models, all against all", "{models}", "{models}"),
    search("49 models against the stored set", "{some_models}", "{db}"),
    Row(
        "`annotate`, the same",
        "alphabetkit annotate {some_models} {db} -o {out}/domains" + THREADS,
        foldseek_search("{some_models}", "{db}"),
    ),
    Row(
        "`search --complexes`, 40 against 40",
        "alphabetkit search {complexes} {complexes} --complexes -o {out}/hits" + THREADS,
        Peer(
            "Foldseek", "foldseek easy-multimersearch {complexes} {complexes} {out}/hits {out}/tmp" + THREADS
        ),
    ),
    cluster("676 models", "{models}"),
    cluster("the set", "{files}"),
    Row(
        "`msa`, 50 relatives",
        "alphabetkit msa {family} -o {out}/aligned.fasta" + THREADS,
        Peer("Foldseek, all against all", foldseek_search("{family}", "{family}").work),
    ),
    Row(
        "`profile`, the same",
        "alphabetkit profile {aligned} {family} -o {out}/db" + THREADS,
        Peer("`createdb`", "alphabetkit createdb {family} -o {out}/db" + THREADS),
    ),
    search("ten chains of 3,000, all against all", "{long}", "{long}"),
    search("ten chains of 3,000 against the stored set", "{long}", "{db}"),
    search("a chain of 35,000 against itself", "{titin}", "{titin}"),
    search("3,000 peptides, all against all", "{peptides}", "{peptides}"),
    search("3,000 peptides against the stored set", "{peptides}", "{db}"),
    search("one against an assembly of 1,200 chains", "{one}", "{assembly}"),
    createdb("one structure", "{one}"),
    createdb("the set", "{files}"),
    createdb("676 models", "{models}"),
    Row(
        "`createdb`, Foldseek's database of the set",
        "alphabetkit createdb {foldseek_db} -o {out}/db" + THREADS,
        Peer("from the files", "alphabetkit createdb {files} -o {out}/db" + THREADS),
    ),
    createdb("3,000 peptides", "{peptides}"),
    createdb("the assembly", "{assembly}"),
    Row("`download`, the list", "alphabetkit download", importing("typer, numpy, pyarrow")),
    Row("`info`, the set", "alphabetkit info {db}", importing("typer, numpy, pyarrow")),
    Row(
        "`entries`, the set",
        "alphabetkit entries {db} -o {out}/entries.tsv",
        importing("typer, numpy, pyarrow"),
    ),
    Row(
        "`export`, the set",
        "alphabetkit export {db} -o {out}/files",
        Peer("Foldseek, Cα alone", "foldseek convert2pdb {foldseek_db} {out}/all.pdb"),
    ),
    Row(
        "`remove`, one of the set",
        "sh -c 'cp {db} {out}/db && alphabetkit remove {out}/db {first_name}'",
        importing("typer, numpy, pyarrow"),
    ),
    encode("one structure", "{one}"),
    encode("the set", "{files}"),
    Row("`align`, two domains", "alphabetkit align {one} {other}", tm_align("{one} {other}")),
    Row(
        "`align`, two chains of 1,000",
        "alphabetkit align {two_long}/0.pdb {two_long}/1.pdb",
        tm_align("{two_long}/0.pdb {two_long}/1.pdb"),
    ),
    fitting("`benchmark` of six methods", "benchmark -o {out}/report"),
    fitting("`evaluate` dihedral", "evaluate dihedral -o {out}/report"),
    fitting("`train` dihedral", "train dihedral -o {out}/model.npz"),
    fitting("`train` 3dn", "train 3dn -o {out}/model.npz"),
    fitting("`tune` 3di+aa", "tune 3di+aa -o {out}/tuned.toml"),
    fitting("`calibrate` 3di+aa", "calibrate 3di+aa -o {out}/calibrated.toml"),
    Row(
        "`dataset`, 30 structures with no labels",
        "alphabetkit dataset {thirty} -o {out}/set" + THREADS,
        tm_align(" ".join(f"{{thirty}}/{k}.pdb" for k in range(30)))._replace(name="TM-align, every pair"),
    ),
]
