"""What to type in place of one of Foldseek's commands, flags or columns. Those that mean the same simply exist here."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import typer

from alphabetkit.errors import InputError

_COMMANDS = {
    "easy-search": "use: alphabetkit search QUERY TARGET -o hits.m8",
    "easy-cluster clust": "use: alphabetkit cluster INPUT -o clusters.tsv",
    "structureclusterupdate": "use: alphabetkit cluster INPUT --assign-to REPRESENTATIVES",
    "easy-multimersearch easy-complexsearch multimersearch complexsearch scoremultimer scorecomplex "
    "createmultimerreport createcomplexreport": "use: alphabetkit search QUERY TARGET --complexes",
    "easy-multimercluster multimercluster easy-interfacesearch interfacesearch easy-interfacecluster "
    "interfacecluster": "the nearest is: alphabetkit search QUERY TARGET --complexes",
    "easy-rbh rbh": "the nearest is: alphabetkit search QUERY TARGET --max-hits 1, in both directions",
    "databases": "use: alphabetkit download NAME -o DB",
    "convertalis createtsv": "alphabetkit search writes the table itself; see its --columns and -o",
    "createindex makepaddedseqdb createclusearchdb": "a database from alphabetkit createdb needs no further step",
    "convert2pdb createsubdb": "use: alphabetkit export",
    "structureto3didescriptor 3didescriptor convert2fasta": "use: alphabetkit encode INPUT --alphabet 3di, or aa",
    "tmalign aln2tmscore": "use: alphabetkit search QUERY TARGET --refine --columns query,target,qtmscore,ttmscore",
    "structurealign lolalign structty": "use: alphabetkit align QUERY TARGET",
    "result2msa": "use: alphabetkit search QUERY TARGET -o hits.a3m",
    "easy-msa": "use: alphabetkit msa INPUT -o aligned.fasta",
    "result2profile": "use: alphabetkit profile, or alphabetkit search QUERY TARGET --iterations 2",
    "version": "use: alphabetkit --version",
}
_FLAGS = {
    "-s": "use --method sensitive for more sensitivity",
    "--alignment-type": "use --method structure for 0, --refine for 1, and --method sensitive for 3",
    "--max-seqs --max-accept": "use --max-hits, which limits the hits and not the candidates",
    "--exhaustive-search --prefilter-mode": "use --exhaustive",
    "--format-mode": "use --header for 4, -o hits.html for 3, and --superposed for 5",
    "--tmscore-threshold --tmscore-threshold-mode": "use --min-tmscore, which is normalised by the query",
    "--multimer-tm-threshold --chain-tm-threshold": "the nearest is --complexes --min-tmscore",
    "--interface-lddt-threshold": "the nearest is --complexes --min-lddt",
    "--cluster-search": "to search a clustered database's members, name DB_seq, or download it with --members",
    "--min-aln-len": "the nearest is --min-coverage",
    "--greedy-best-hits": "use alphabetkit annotate",
    "--view-structty": "use -o hits.html",
    "--report-mode": "ask for --columns taxid,taxname,taxlineage",
    "--gap-open --gap-extend --sub-mat --seed-sub-mat --ss-12st": "a method's file sets the scores; see --method",
    "--tmalign-hit-order --sort-by-structure-bits": "use --sort",
    "--exact-tmscore --tmalign-fast": "TM-scores are always exact, and --refine finds the best alignment for them",
    "-c --cov-mode": "use --min-coverage, which holds for both query and target",
    "--min-seq-id --seq-id-mode": "use --min-identity, which is a share of the alignment's columns",
    "--lddt-threshold": "search has --min-lddt",
    "--taxon-list": "search has --taxon",
    "--num-iterations": "search has --iterations",
    "--alt-ali --lolalign-multidomain": "use --hits-per-pair",
    "-a": "alignments are always kept; ask for --columns qaln,taln,cigar",
    "--cluster-mode --single-step-clustering --cluster-reassign": "see cluster's --communities",
    "--mask-bfactor-threshold": "pLDDT is read by itself, and disorder gives no confident hits",
    "--chain-name-mode --model-name-mode": "--chains and --models choose what is read, and names follow from that",
    "--prostt5-model --modernprost-model": "run the model yourself, and give its letters as 3di=FILE",
    "--file-include --file-exclude --input-format": "formats are told by their contents; name the files that you want",
    "--e-profile --profile-lowconf-members --profile-lowconf-query --filter-msa --max-seq-id --mask-profile": (
        "--iterations chooses and weighs a profile's members itself; alphabetkit profile takes your own"
    ),
    "-k -v --gpu --gpu-server --db-load-mode --db-output --remove-tmp-files --local-tmp --force-reuse --mpi-runner "
    "--split --split-mode --split-memory-limit --compressed --comp-bias-corr --mask --k-score --diag-score "
    "--min-ungapped-score --max-rejected --alignment-mode --zdrop --max-seq-len --write-lookup --write-mapping "
    "--coord-store-mode --save-res-index --input-compression-format": "leave it out",
}
_COLUMNS = {
    "raw": "use score",
    "qset tset qkey tkey qsetid tsetid": "use query and target, or qchains and tchains",
    "qca tca": "--superposed writes the structures, and u and t give the superposition",
    "q3di t3di q3dialn t3dialn": "alphabetkit encode and alphabetkit align give any alphabet's letters",
    "lddtfull": "use lddt; alphabetkit align gives each residue's distance",
    "complexqtmscore complexttmscore complexu complext complexassignid multimerqtmscore multimerttmscore multimeru "
    "multimert multimerassignid": "with --complexes, qtmscore, ttmscore, u and t are those of the whole complexes",
    "qchaintms tchaintms interfacelddt": "alphabetkit align --complexes compares each pair of chains",
}


def refuse_foldseeks_words(arguments: Sequence[str], app: typer.Typer) -> None:
    """Stop at a command line that is Foldseek's and not ours, and say what ours is."""
    name, *rest = arguments or [""]
    if advice := _advice(name, _COMMANDS):
        raise InputError(f"{name} is Foldseek's command; {advice}")
    for word, following in pairwise([*rest, ""]):
        flag, _, value = word.partition("=")
        if (advice := _advice(flag, _FLAGS)) and flag not in _flags_of(name, app):
            raise InputError(f"{flag} is Foldseek's option; {advice}")
        for column in (value or following).split(",") if flag in ("--format-output", "--columns") else ():
            if advice := _advice(column, _COLUMNS):
                raise InputError(f"{column} is Foldseek's column; {advice}")
    words = rest[: next((k for k, word in enumerate(rest) if word.startswith("-")), None)]
    has_output = any(word.startswith(("-o", "--output")) for word in rest)
    if name == "search" and len(words) == 4 and not has_output and _is_hits_then_tmp(*words[2:]):
        raise InputError(
            f"{words[2]}: the output is named by -o, and no temporary folder is needed; "
            f"use: alphabetkit search {words[0]} {words[1]} -o {words[2]}"
        )


def _advice(word: str, table: dict[str, str]) -> str | None:
    return next((advice for words, advice in table.items() if word in words.split()), None)


def _flags_of(name: str, app: typer.Typer) -> set[str]:
    command = getattr(typer.main.get_command(app), "commands", {}).get(name)
    return {flag for option in (command.params if command else ()) for flag in option.opts}


def _is_hits_then_tmp(output: str, folder: str) -> bool:
    return output.endswith((".m8", ".html")) or ("tmp" in Path(folder).name and not Path(output).exists())
