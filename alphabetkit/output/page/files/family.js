// The page of a multiple alignment. Only the letters in view are drawn, so that its size does not matter.
const CELL = 11, ROW = 18, TOP = 44, NAMES = 170; // pixels, as in page.css
const AT_FIRST = 8, AT_ONCE = 50; // members in 3D
const COLOURS = ["#2f6fd0", "#f08c1a", "#2a9d6a", "#d1495b", "#8e63c7", "#17a9c2", "#b8a112", "#8a6552"];
const KINDS = { AILMFWVC: "#b7cdf5", KR: "#f5b0a8", DE: "#e3b5e8", NQST: "#b5e6b5", G: "#f8d0a5", P: "#efef9a", HY: "#a8e2e2" };
const SHADES = new Map(Object.entries(KINDS).flatMap(([letters, shade]) => [...letters].map((each) => [each, shade])));

// For each column, the shares of the members that have a residue, and that have its commonest one.
function profileOf(rows) {
  return Array.from(rows[0], (_, column) => {
    const counts = new Map();
    for (const row of rows) counts.set(row[column], (counts.get(row[column]) ?? 0) + 1);
    const filled = 1 - (counts.get("-") ?? 0) / rows.length;
    for (const letter of "-X") counts.delete(letter);
    return { filled, same: Math.max(0, ...counts.values()) / rows.length };
  });
}

function drawLetters({ rows, profile, marked }) {
  const { clientWidth, clientHeight, scrollLeft, scrollTop } = byId("family"), canvas = byId("letters");
  const width = Math.min(clientWidth - NAMES, CELL * profile.length), height = Math.min(clientHeight, TOP + ROW * rows.length);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = Object.assign(canvas.getContext("2d"), { font: "12px monospace", textAlign: "center" });
  const box = (fillStyle, ...place) => Object.assign(pen, { fillStyle }).fillRect(...place);
  const text = (fillStyle, ...what) => Object.assign(pen, { fillStyle }).fillText(...what);
  pen.scale(devicePixelRatio, devicePixelRatio);
  const first = Math.floor(scrollLeft / CELL), end = Math.min(profile.length, first + width / CELL + 1);
  for (let column = first; column < end; column++) {
    const x = CELL * column - scrollLeft, { filled, same } = profile[column];
    for (let k = Math.floor(scrollTop / ROW); k < rows.length && ROW * k < scrollTop + height; k++) {
      const letter = rows[k][column], y = TOP + ROW * k - scrollTop;
      box(SHADES.get(letter) ?? "#fff", x, y, CELL, ROW);
      text(letter === "-" ? "#aab3bf" : "#1c2430", letter, x + CELL / 2, y + 13);
    }
    box("#fff", x, 0, CELL, TOP);
    box("#d5dae1", x, TOP - 2, CELL - 1, -26 * filled);
    box("#17685e", x, TOP - 2, CELL - 1, -26 * same);
  }
  for (let column = first; column < end; column++) {
    if (column % 10 === 9) text("#596575", column + 1, CELL * (column + 0.5) - scrollLeft, 12);
  }
  if (marked != null) pen.strokeRect(CELL * marked - scrollLeft, 15, CELL, height);
}

function drawMembers({ rows, profile, marked, traces, boxes }, keepView) {
  if (!traces) return;
  const chains = boxes.flatMap((box, k) => {
    if (!box.checked) return [];
    const columns = [...rows[k]].flatMap((letter, column) => (letter === "-" ? [] : [column]));
    const isAligned = (residue) => profile[columns[residue]].filled >= 0.5;
    const colour = parseInt(COLOURS[k % COLOURS.length].slice(1), 16);
    return [{ trace: traces[k], colour, isAligned, marked: columns.includes(marked) ? columns.indexOf(marked) : null }];
  });
  chains.length ? draw(chains, keepView) : notice("Tick members to superpose them.");
}

unpack("index").then(async ({ names, rows, summary }) => {
  const lengthOf = (row) => row.replaceAll("-", "").length;
  const traces = byId("traces") && (await unpackTraces("traces", rows.map(lengthOf)));
  const boxes = names.map((_, k) => element("input", { type: "checkbox", checked: k < AT_FIRST, hidden: !traces }));
  const family = { rows, traces, boxes, profile: profileOf(rows), marked: null };
  document.title = `${names[0]} and others · alphabetkit`;
  byId("name").textContent = `${count(names.length, "structure")} in ${count(rows[0].length, "column")}`;
  byId("about").textContent = summary;
  byId("superposition").hidden = document.querySelector(".filters").hidden = !traces;
  names.forEach((name, k) => {
    boxes[k].style.accentColor = COLOURS[k % COLOURS.length];
    byId("members").append(element("label", { title: name }, boxes[k], name));
  });
  Object.assign(byId("sheet").style, { width: `${CELL * rows[0].length}px`, height: `${TOP + ROW * rows.length}px` });
  const tickFirst = (number) => () => {
    boxes.forEach((box, k) => (box.checked = k < number));
    drawMembers(family, false);
  };
  Object.assign(byId("all"), { onclick: tickFirst(AT_ONCE) }, names.length <= AT_ONCE && { textContent: "Superpose all" });
  byId("none").onclick = tickFirst(0);
  byId("members").onchange = () => drawMembers(family, true);
  byId("letters").onclick = ({ offsetX, offsetY }) => {
    const { scrollLeft, scrollTop } = byId("family"), column = Math.floor((scrollLeft + offsetX) / CELL);
    const k = Math.floor((scrollTop + offsetY - TOP) / ROW), letter = offsetY < TOP ? "-" : rows[k][column];
    const residue = letter === "-" ? "" : `: ${letter}${lengthOf(rows[k].slice(0, column + 1))} of ${names[k]}`;
    family.marked = column;
    byId("place").value = `Column ${column + 1}${residue}`;
    drawLetters(family);
    drawMembers(family, true);
  };
  byId("family").onscroll = () => drawLetters(family);
  new ResizeObserver(() => drawLetters(family)).observe(byId("family"));
  drawMembers(family, false);
});
