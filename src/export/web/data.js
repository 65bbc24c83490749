// Unpacks what page.c and page_tree.c wrote.
"use strict";

/**
 * @typedef {{name: string, object: string, kind: string}} Frame
 * @typedef {[kind: number, place: string, text: string, period: number, jumpsTo: number]} CodeLine
 * @typedef {{frame: number, problem: string, lines: CodeLine[]}} Code
 *
 * @typedef {object} Facts
 * @property {string} title
 * @property {string} event
 * @property {boolean} countsTime Periods are nanoseconds.
 * @property {boolean} compares There is a baseline.
 * @property {string[]} notes
 * @property {Frame[]} frames In the order of their names.
 * @property {{name: string, tid: number}[]} threads
 * @property {{start: number, step: number, count: number}} timeline In seconds.
 * @property {Code[]} code
 *
 * @typedef {object} Tree By node. A node's descendants follow it, up to its `end`.
 * @property {Int32Array} frame
 * @property {Int32Array} parent
 * @property {Int32Array} end
 *
 * @typedef {object} Counts Of the stacks that end at a node, in one thread and step of time.
 * @property {Int32Array} node
 * @property {Int32Array} thread
 * @property {Int32Array} step
 * @property {Float64Array} samples
 * @property {Float64Array} period
 *
 * @typedef {{facts: Facts, tree: Tree, shown: Counts, baseline: Counts}} Recording
 */

/** @param {string} id */
async function unpackBlock(id) {
  const text = atob(byId(id).textContent || "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(packed.pipeThrough(new DecompressionStream("deflate")));
}

/** @param {Uint8Array} bytes */
function numberReader(bytes) {
  let at = 0;
  return () => {
    let byte = bytes[at++];
    let number = byte & 0x7f;
    for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
      byte = bytes[at++];
      number += (byte & 0x7f) * scale;
    }
    return number;
  };
}

/** @param {() => number} next @returns {Tree} */
function readTree(next) {
  const count = next();
  const [frame, parent, end] = [0, 0, 0].map(() => new Int32Array(count));
  end.fill(count);
  for (let node = 0; node < count; node++) {
    let above = node - 1;
    for (let climbed = next(); climbed > 0; climbed--) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
    frame[node] = next();
  }
  return { frame, parent, end };
}

/** @param {() => number} next @returns {Counts} */
function readCounts(next) {
  const count = next();
  const [node, thread, step] = [0, 0, 0].map(() => new Int32Array(count));
  const [samples, period] = [0, 0].map(() => new Float64Array(count));
  for (let i = 0, place = 0; i < count; i++) {
    node[i] = place += next();
    thread[i] = next();
    step[i] = next();
    samples[i] = next();
    period[i] = next();
  }
  return { node, thread, step, samples, period };
}

/** @returns {Promise<Recording>} */
async function loadRecording() {
  const facts = await (await unpackBlock("facts")).json();
  const next = numberReader(new Uint8Array(await (await unpackBlock("tree")).arrayBuffer()));
  return { facts, tree: readTree(next), shown: readCounts(next), baseline: readCounts(next) };
}
