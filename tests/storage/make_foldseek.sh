#!/bin/sh -e
# Writes foldseek.tar.gz: what Foldseek makes of a few short pieces of the built-in set. It needs foldseek on the PATH.
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
mkdir in out taxdump
python - <<'PYTHON'
import gemmi
import alphabetkit as ak

chains = ak.load_dataset().chains
for k, name in enumerate(["one", "two", "three", "pair", "pair_B"]):
    atoms = {atom: xyz[: 24 + 9 * k] for atom, xyz in chains[k].atoms.items()}
    ak.export(ak.Chain(name, chains[k].sequence[: 24 + 9 * k], atoms, description=f"Protein {k}"), f"in/{name}.pdb")
pair = gemmi.read_structure("in/pair.pdb")
pair[0].add_chain(gemmi.read_structure("in/pair_B.pdb")[0][0]).name = "B"
pair.write_pdb("in/pair.pdb")
PYTHON
rm in/pair_B.pdb
row() { printf '%s\t|\t' "$@" | sed 's/\t$/\n/'; }
node() { row "$1" "$2" "$3" "" >> taxdump/nodes.dmp; row "$1" "$4" "" "scientific name" >> taxdump/names.dmp; }
node 1 1 "no rank" root
node 2 131 superkingdom Bacteria
node 131 1 "no rank" "cellular organisms"
node 275 131 superkingdom Eukaryota
node 561 2 genus Escherichia
node 562 561 species "Escherichia coli"
node 960 275 species "Homo sapiens"
node 999 275 species "Mus musculus"
row 662 562 > taxdump/merged.dmp
: > taxdump/delnodes.dmp
printf 'one\t562\ntwo\t662\npair_A\t960\npair_B\t960\n' > taxa.tsv
cd out
run() { foldseek "$@" -v 1; }
taxa() { run createtaxdb "$1" ../tmp --ncbi-tax-dump ../taxdump --tax-mapping-file ../taxa.tsv --threads 1; }
run createdb ../in plain --threads 1 && taxa plain
run createdb ../in floats --coord-store-mode 1 --threads 1 && taxa floats
run createbintaxmapping floats_mapping ../binary && mv ../binary floats_mapping
run createdb ../in compressed --threads 1 && taxa compressed
for part in "" _h _ss _ca; do
    run compress "plain$part" "../part" --threads 1
    for ending in "" .index .dbtype; do mv "../part$ending" "compressed$part$ending"; done
done
run makepaddedseqdb plain padded --threads 1
run createdb ../in packed --ss-12st 1 --save-res-index 1 --threads 1 && taxa packed
run makepaddedseqdb packed stacked --threads 1
awk '$2 == "two" || $2 == "pair_B" { print $1 }' plain.lookup > ../keys
run createsubdb ../keys plain subset --subdb-mode 1
awk '{ key[$2] = $1 } END { OFS = "\t"; for (name in key) print key[name ~ /pair/ ? "pair_A" : "one"], key[name] }' plain.lookup |
    sort > ../clusters.tsv
run tsv2db ../clusters.tsv ../clusters --output-dbtype 6
run createclusearchdb plain ../clusters clustered --threads 1
run makepaddedseqdb clustered both --cluster-search 1 --threads 1
find . -type l | while read -r link; do ln -sf "$(basename "$(readlink "$link")")" "$link"; done
cp -r ../in structures && cp -r ../taxdump .
tar --owner 0 --group 0 --numeric-owner --sort name -czf "$here/foldseek.tar.gz" -- *
