// The 3D view. Its viewer is the one thing that a page fetches, and only once there is something to draw.
let viewerLoaded = null, latestScene = null;

function loadViewer() {
  const { viewer: src, viewerHash: integrity } = document.body.dataset;
  return (viewerLoaded ??= new Promise((onload, onerror) => {
    document.head.append(element("script", { integrity, crossOrigin: "anonymous", src, onload, onerror }));
  }).then(() => $3Dmol.createViewer(byId("viewer"), { backgroundColor: "white", antialias: true })));
}

function notice(text) {
  latestScene = null;
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

// Helix, strand or coil, from the distances in Å between Cα that are 2, 3 and 4 residues apart in ideal ones.
function secondaryStructure(points) {
  const kinds = points.map(() => "c");
  for (const [kind, ideal, slack] of [["s", [6.6, 10.1, 13.2], 1.3], ["h", [5.5, 5.2, 6.2], 1.1]]) {
    for (let k = 0; k + 4 < points.length; k++) {
      const fits = ideal.every((apart, n) => Math.abs(distance(points[k], points[k + n + 2]) - apart) < slack);
      if (fits) kinds.fill(kind, k + 1, k + 4);
    }
  }
  // A loose tail is as straight as a strand, but has no other beside it.
  const straight = [...kinds.keys()].filter((k) => kinds[k] === "s");
  const areBeside = (k, n) =>
    Math.abs(points[k][0] - points[n][0]) < 7 && Math.abs(k - n) > 3 && distance(points[k], points[n]) < 7;
  for (const k of straight) if (!straight.some((n) => areBeside(k, n))) kinds[k] = "c";
  return kinds;
}

// A ribbon lies along the carbonyl, which points roughly out of the plane of three Cα.
function carbonyl(points, k) {
  const middle = Math.max(1, Math.min(k, points.length - 2)), centre = points[middle] ?? points[k];
  const [a, b] = [middle - 1, middle + 1].map((n) => (points[n] ?? centre).map((x, axis) => x - centre[axis]));
  const normal = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] + 1e-3];
  return points[k].map((x, axis) => x + normal[axis] / Math.hypot(...normal));
}

function atomsOf({ trace, colour, isAligned, first = 0, last = trace.length / 3 - 1 }) {
  const points = Array.from({ length: last - first + 1 }, (_, k) => point(trace, first + k));
  const kinds = secondaryStructure(points);
  const pale = [16, 8, 0].reduce((sum, shift) => sum + ((178 + 0.3 * ((colour >> shift) & 255)) << shift), 0);
  let skipped = 0; // a jump in the numbers keeps a ribbon from crossing a break in the chain
  return points.flatMap((ca, k) => {
    if (k && distance(ca, points[k - 1]) > 4.5) skipped++;
    const color = isAligned(first + k) ? colour : pale;
    const residue = { chain: "A", resn: "UNK", resi: k + skipped, ss: kinds[k], color };
    const atom = (name, [x, y, z]) => ({ ...residue, atom: name, elem: name[0], x, y, z });
    return [atom("CA", ca), atom("O", carbonyl(points, k))];
  });
}

// Each chain has a `trace`, a `colour`, `isAligned(residue)`, and perhaps a `first` and `last` and a `marked` residue.
async function draw(chains, keepView = false) {
  if (!viewerLoaded) notice("Loading the 3D viewer…");
  latestScene = chains;
  const viewer = await loadViewer().catch(() => null);
  if (latestScene !== chains) return;
  if (!viewer) return notice("The 3D view needs WebGL, and a network to fetch its viewer. All else works without.");
  notice("");
  viewer.clear();
  for (const chain of chains) {
    const model = viewer.addModel();
    model.addAtoms(atomsOf(chain));
    model.setStyle({}, { cartoon: { arrows: true } });
    if (chain.marked == null) continue;
    const [x, y, z] = point(chain.trace, chain.marked);
    viewer.addSphere({ center: { x, y, z }, radius: 1.5, color: chain.colour });
  }
  // zoomTo fits the height alone.
  if (!keepView) viewer.zoomTo().zoom(Math.min(1, byId("scene").clientWidth / byId("scene").clientHeight));
  viewer.render();
}
