// The page of hits: the list of queries, one query's map and table, and one hit's alignment and superposition.
const LANES = 8, QUERY_COLOUR = 0x2f6fd0, TARGET_COLOUR = 0xf08c1a;
const STRENGTHS = [1, 1e-3, 1e-10]; // E-values
const CONFIDENCES = [[90, "#0053d6"], [70, "#65cbf3"], [50, "#ffdb13"], [0, "#ff7d45"]]; // AlphaFold DB's colours
const fixed = (digits) => (value) => value.toFixed(digits);
const scientific = (value) => (value >= 0.01 ? String(+value.toPrecision(2)) : value.toExponential(1));
const KNOWN = {
  domain: { title: "Domain", lowFirst: true },
  label: { title: "Label" },
  target: { title: "Target" },
  description: { title: "Description" },
  taxname: { title: "Taxon" },
  qstart: { title: "On the query", lowFirst: true, isPicture: true, cell: (hit) => track([hit], query.length) },
  evalue: { title: "E-value", lowFirst: true, format: scientific },
  pvalue: { title: "P-value", lowFirst: true, format: scientific },
  bits: { title: "Bits", format: fixed(1) },
  qtmscore: { title: "Query TM", hint: "TM-score over the query's length", format: fixed(2) },
  ttmscore: { title: "Target TM", hint: "TM-score over the target's length", format: fixed(2) },
  lddt: { title: "lDDT", hint: "Over the aligned residues", format: fixed(2) },
  fident: { title: "Identity", format: (value) => `${Math.round(100 * value)}%` },
  qcov: { title: "Coverage", hint: "The share of the query that the hit spans", format: fixed(2) },
  qchains: { title: "Query chains" },
  tchains: { title: "Target chains", hint: "The partners of the query's chains, in their order" },
};
const NOT_IN_TABLE = ["qend", "tstart", "tend", "tlen", "rmsd", "qaln", "taln"];
const bars = new Map();
let index, query, hitTable;

const nameOf = (hit) => hit.label || [hit.target, hit.description].filter(Boolean).join(" ");
const strengthOf = (hit) => (hit.evalue == null ? 2 : STRENGTHS.filter((limit) => hit.evalue <= limit).length);
const swatch = (className) => element("span", { className: `swatch ${className}` });

function columnOf(name) {
  const { format = String, ...known } = Object.hasOwn(KNOWN, name) ? KNOWN[name] : { title: name };
  return { value: (row) => row[name], cell: (row) => (row[name] == null ? "" : format(row[name])), ...known };
}

function bar(hit, length, text = "") {
  const significance = hit.evalue == null ? "" : `, E-value ${scientific(hit.evalue)}`;
  const title = `${nameOf(hit)}\nresidues ${hit.qstart}–${hit.qend}${significance}`;
  const made = element("div", { className: `bar strength${strengthOf(hit)}`, title }, text);
  made.style.left = `${(100 * (hit.qstart - 1)) / length}%`;
  made.style.width = `${(100 * (hit.qend - hit.qstart + 1)) / length}%`;
  return made;
}

function track(hits, length) {
  const bestOnTop = hits.filter((hit) => hit.qend).reverse();
  return element("div", { className: "track" }, ...bestOnTop.map((hit) => bar(hit, length)));
}

function ruler(length) {
  const power = 10 ** Math.floor(Math.log10(length / 10)), made = element("div", { className: "ruler" });
  const step = Math.max(1, power * [1, 2, 5, 10].find((times) => 12 * times * power >= length));
  for (let at = step; at <= length; at += step) {
    made.appendChild(element("span", {}, at)).style.left = `${(100 * at) / length}%`;
  }
  return made;
}

function confidence({ plddt }) {
  const canvas = element("canvas", { width: Math.min(plddt?.length ?? 1, 4000), height: 1 }), pen = canvas.getContext("2d");
  for (let x = 0; plddt && x < canvas.width; x++) {
    pen.fillStyle = CONFIDENCES.find(([least]) => plddt[Math.floor((x * plddt.length) / canvas.width)] >= least)[1];
    pen.fillRect(x, 0, 1, 1);
  }
  return canvas;
}

// A complex is drawn as its chains end to end.
function chainLane({ chains = [], length }) {
  const made = element("div", { className: "chains", hidden: chains.length < 2 });
  for (const [id, size] of chains) {
    made.appendChild(element("span", { title: `chain ${id}` }, id)).style.width = `${(100 * size) / length}%`;
  }
  return made;
}

function legend(hits) {
  const made = element("p", { className: "legend quiet" });
  if (hits.some((hit) => hit.evalue != null)) {
    made.append("E-value", swatch("strength0"), "> 1");
    STRENGTHS.forEach((limit, k) => made.append(swatch(`strength${k + 1}`), `≤ ${limit}`));
  }
  if (query.plddt) made.append(element("span", { className: "apart" }, "pLDDT"));
  for (const [least, colour] of query.plddt ? CONFIDENCES : []) {
    made.appendChild(swatch("")).style.background = colour;
    made.append(least ? `≥ ${least}` : "< 50");
  }
  return made;
}

// Each hit takes the first lane with room, so that a domain's best hits show however many another domain has.
function drawMap(hits) {
  const lanes = Array.from({ length: LANES }, () => []);
  bars.clear();
  for (const hit of hits.filter((each) => each.qstart && each.qend)) {
    const overlaps = (other) => Math.min(hit.qend, other.qend) - Math.max(hit.qstart, other.qstart) > query.length / 100;
    const lane = lanes.find((others) => !others.some(overlaps));
    if (!lane) continue;
    lane.push(hit);
    bars.set(hit, bar(hit, query.length, nameOf(hit)));
    bars.get(hit).onclick = () => hitTable.choose(hit).scrollIntoView({ block: "center" });
  }
  bars.get(hitTable.chosen)?.classList.add("chosen");
  const drawn = lanes.filter((lane) => lane.length).map((lane) => lane.map((hit) => bars.get(hit)));
  const rows = drawn.map((lane) => element("div", { className: "lane" }, ...lane));
  if (!query.length) return byId("map").replaceChildren();
  byId("map").replaceChildren(chainLane(query), ruler(query.length), confidence(query), ...rows, legend(hits));
}

// For each column, its two letters and their residues from 0, or null opposite a gap.
function columnsOf(hit) {
  let q = (hit.qstart ?? 1) - 1, t = (hit.tstart ?? 1) - 1;
  return [...(hit.taln ? hit.qaln ?? "" : "")].map((ours, k) => {
    const theirs = hit.taln[k];
    return { ours, theirs, q: ours === "-" ? null : q++, t: theirs === "-" ? null : t++ };
  });
}

function drawAlignment(hit) {
  const box = byId("alignment"), columns = columnsOf(hit), lines = [];
  const width = Math.max(20, 10 * Math.floor((box.clientWidth / 7.3 - 17) / 10));
  const shadeOf = ({ q, t }) => {
    const apart = hit.trace && q != null && t != null ? distance(point(query.trace, q), point(hit.trace, t)) : NaN;
    return apart < 2 ? "close" : apart < 5 ? "near" : "";
  };
  for (let start = 0; start < columns.length; start += width) {
    const block = columns.slice(start, start + width);
    const row = (label, letter, side) => {
      const places = block.filter((column) => column[side] != null).map((column) => column[side] + 1);
      const letters = block.map((column) => element("span", { className: shadeOf(column) }, column[letter]));
      return element("div", {}, `${label}${String(places[0] ?? "").padStart(5)} `, ...letters, ` ${places.at(-1) ?? ""}`);
    };
    const same = block.map(({ ours, theirs }) => (ours === theirs && ours !== "X" ? "|" : " ")).join("");
    lines.push(row("query ", "ours", "q"), `${" ".repeat(12)}${same}\n`, row("target", "theirs", "t"), "\n");
  }
  box.replaceChildren(...lines);
}

function drawSuperposition(hit) {
  byId("scene").hidden = byId("key").hidden = !query.trace;
  byId("shades").hidden = !hit.trace;
  if (!hit.trace) {
    return notice(`To stay small, this page has coordinates only for the best ${index.alwaysIn3d} hits of each domain.`);
  }
  const pairs = columnsOf(hit).filter(({ q, t }) => q != null && t != null);
  const chain = (trace, colour, side) => {
    const aligned = new Set(pairs.map((pair) => pair[side]));
    const span = byId("whole").checked ? {} : { first: pairs[0][side], last: pairs.at(-1)[side] };
    return { trace, colour, isAligned: (residue) => aligned.has(residue), ...span };
  };
  draw([chain(query.trace, QUERY_COLOUR, "q"), chain(hit.trace, TARGET_COLOUR, "t")]);
}

function showHit(hit) {
  bars.forEach((each, own) => each.classList.toggle("chosen", own === hit));
  byId("hit").hidden = !(hit.qaln && hit.taln);
  byId("target").textContent = [hit.target, hit.description].filter(Boolean).join(" ");
  byId("facts").textContent = [
    hit.qend && `Query ${hit.qstart}–${hit.qend}`,
    hit.tend && `target ${hit.tstart}–${hit.tend}${hit.tlen ? ` of ${hit.tlen}` : ""}`,
    hit.rmsd != null && `RMSD ${hit.rmsd.toFixed(1)} Å`,
    hit.taxname,
  ].filter(Boolean).join(" · ");
  drawAlignment(hit);
  drawSuperposition(hit);
}

async function unpackQuery(overview) {
  const number = index.queries.indexOf(overview), found = { ...overview, ...(await unpack(`table${number}`)) };
  const columns = Object.entries(found.columns);
  found.rows = Array.from({ length: overview.hits }, (_, k) => Object.fromEntries(columns.map(([n, v]) => [n, v[k]])));
  const attach = async (id, owners) => {
    const traces = byId(id) ? await unpackTraces(id, owners.map((owner) => owner.tlen ?? owner.length)) : [];
    traces.forEach((trace, k) => (owners[k].trace = trace));
  };
  await attach(`best${number}`, [found, ...(found.best ?? []).map((row) => found.rows[row])]);
  await attach(`rest${number}`, found.rows.filter((hit) => !hit.trace));
  return found;
}

async function showQuery(overview) {
  const found = await unpackQuery((index.wanted = overview));
  if (index.wanted !== overview) return;
  query = found;
  document.title = `${query.query} · alphabetkit`;
  byId("name").textContent = query.query;
  const facts = [query.description, query.qlen && count(query.qlen, "residue"), !query.text && count(query.hits, "hit")];
  byId("about").textContent = facts.filter(Boolean).join(" · ");
  Object.assign(byId("text"), { textContent: query.text ?? "", hidden: !query.text });
  const isFilled = (name) => query.columns[name]?.some?.((value) => value != null && value !== "");
  const names = [...new Set([...Object.keys(KNOWN), ...Object.keys(query.columns)])].filter(isFilled);
  const hidden = query.columns.qaln ? NOT_IN_TABLE : ["qend"]; // with an alignment, they show beside it
  byId("hit").hidden = true;
  byId("hits").hidden = !query.hits;
  hitTable.fill(names.filter((name) => !hidden.includes(name)).map(columnOf), query.rows);
  if (hitTable.shown.length) hitTable.choose(hitTable.shown[0]);
}

function listQueries() {
  const best = (row) => row.leading.reduce((a, b) => (b.evalue < a.evalue ? b : a), row.leading[0] ?? {});
  const evalue = columnOf("evalue");
  const columns = [
    { title: "Query", value: (row) => row.query },
    { title: "Length", value: (row) => row.qlen },
    { title: "Hits", value: (row) => row.hits },
    { title: "Best hits along it", value: (row) => row.leading.length, isPicture: true, cell: (row) => track(row.leading, row.length) },
    { ...evalue, value: (row) => best(row).evalue, cell: (row) => evalue.cell(best(row)) },
    { title: "Best hits", value: (row) => row.leading.map(nameOf).join("; ") },
    { title: "Description", value: (row) => row.description },
  ];
  const table = new Table(byId("queries"), showQuery);
  byId("queries").hidden = index.queries.length < 2;
  byId("queries").querySelector("summary").textContent = count(index.queries.length, "query", "queries");
  table.fill(columns.filter((column) => index.queries.some((row) => column.value(row))), index.queries);
  table.choose(index.queries.find((row) => row.hits) ?? index.queries[0]);
}

unpack("index").then((unpacked) => {
  index = unpacked;
  hitTable = new Table(byId("hits"), showHit, drawMap);
  byId("whole").onchange = () => drawSuperposition(hitTable.chosen);
  window.addEventListener("resize", () => hitTable.chosen && drawAlignment(hitTable.chosen));
  if (index.queries.length) return listQueries();
  byId("name").textContent = "No hits";
  byId("hits").hidden = true;
});
