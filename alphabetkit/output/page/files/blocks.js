// Reading the blocks of data that document.py wrote, and making elements.
"use strict";

const byId = (id) => document.getElementById(id);
const count = (number, noun, nouns = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : nouns}`;

// Children that are strings become text, never markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function inflated(id) {
  const text = atob(byId(id).textContent), bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const unpack = (id) => inflated(id).json();

// For each length, the x, y and z of that many Cα.
async function unpackTraces(id, lengths) {
  const bytes = new Uint8Array(await inflated(id).arrayBuffer()), size = bytes.length / 2;
  const tenths = new Int16Array(size);
  for (let k = 0; k < size; k++) tenths[k] = (tenths[k - 3] ?? 0) + bytes[k] + 256 * bytes[size + k] - 128;
  let end = 0;
  return lengths.map((length) => tenths.subarray(end, (end += 3 * length)));
}

const point = (trace, residue) => [0, 1, 2].map((axis) => trace[3 * residue + axis] / 10);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
