// The tree weighed by the chosen thread and times, and the sums that the views ask of it.
"use strict";

/**
 * @typedef {number[]} Weight Indexed by the constants below; the last two only with a baseline.
 * @typedef {{thread: number, first: number, last: number}} Choice A thread of -1 is all of them.
 * @typedef {{frame: number, self: Weight, total: Weight}} FunctionRow
 *
 * @typedef {object} Box A frame of the graph.
 * @property {number} frame
 * @property {Weight} weight
 * @property {Box?} parent
 * @property {number[]} nodes The one that it shows; or, inverted, where its stacks have got to.
 * @property {number[]} [ends] Inverted: the nodes where those stacks end.
 * @property {Box[]} [children] Made when first needed.
 */
const PERIOD = 0;
const SAMPLES = 1;
const PERIOD_BEFORE = 2;
const SAMPLES_BEFORE = 3;

/** @param {Weight} weight */
const widthOf = (weight) => weight[PERIOD] + (weight[PERIOD_BEFORE] || 0);

/** @param {Weight} weight */
const hasSamples = (weight) => weight[SAMPLES] > 0 || weight[SAMPLES_BEFORE] > 0;

class Model {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.frames = recording.facts.frames;
    this.tree = recording.tree;
    this.size = this.tree.frame.length;
    this.measures = recording.facts.compares ? 4 : 2;
    this.self = this.columns(this.size);
    this.total = this.columns(this.size);
    this.outermost = this.findOutermost();
  }

  /** @param {number} length */
  columns(length) {
    return Array.from({ length: this.measures }, () => new Float64Array(length));
  }

  /** Marks the nodes with no caller of the same frame, so that recursion counts once. */
  findOutermost() {
    const { frame, end } = this.tree;
    const marks = new Uint8Array(this.size);
    const coveredTo = new Int32Array(this.frames.length);
    for (let node = 0; node < this.size; node++) {
      if (node < coveredTo[frame[node]]) continue;
      marks[node] = 1;
      coveredTo[frame[node]] = end[node];
    }
    return marks;
  }

  /** @param {Choice} choice */
  weigh({ thread, first, last }) {
    const { shown, baseline } = this.recording;
    for (const column of this.self) column.fill(0);
    for (let i = 0; i < shown.node.length; i++) {
      if ((thread >= 0 && shown.thread[i] !== thread) || shown.step[i] < first || shown.step[i] > last) continue;
      this.self[PERIOD][shown.node[i]] += shown.period[i];
      this.self[SAMPLES][shown.node[i]] += shown.samples[i];
    }
    baseline.node.forEach((node, i) => {
      this.self[PERIOD_BEFORE][node] += baseline.period[i];
      this.self[SAMPLES_BEFORE][node] += baseline.samples[i];
    });
    const parent = this.tree.parent;
    this.total.forEach((column, measure) => {
      column.set(this.self[measure]);
      for (let node = column.length - 1; node > 0; node--) column[parent[node]] += column[node];
    });
  }

  /** @param {number} node */
  totalAt(node) {
    return this.total.map((column) => column[node]);
  }

  /** @param {boolean} inverted @returns {Box} */
  root(inverted) {
    const root = { frame: this.tree.frame[0], weight: this.totalAt(0), parent: null, nodes: [0] };
    if (!inverted) return root;
    const ends = [];
    const [now, before] = [this.self[SAMPLES], this.self[SAMPLES_BEFORE] || this.self[SAMPLES]];
    for (let node = 1; node < this.size; node++) if (now[node] || before[node]) ends.push(node);
    return { ...root, nodes: ends, ends };
  }

  /** @param {Box} box */
  childrenOf(box) {
    if (!box.children) box.children = box.ends ? this.callerBoxes(box, box.ends) : this.calleeBoxes(box);
    return box.children;
  }

  /** @param {Box} box @returns {Box[]} */
  calleeBoxes(box) {
    const { frame, end } = this.tree;
    const boxes = [];
    for (let node = box.nodes[0] + 1; node < end[box.nodes[0]]; node = end[node]) {
      const weight = this.totalAt(node);
      if (hasSamples(weight)) boxes.push({ frame: frame[node], weight, parent: box, nodes: [node] });
    }
    return boxes;
  }

  /** @param {Box} box @param {number[]} ends @returns {Box[]} */
  callerBoxes(box, ends) {
    const { frame, parent } = this.tree;
    const boxes = new Map();
    ends.forEach((end, i) => {
      const node = box.parent ? parent[box.nodes[i]] : end;
      if (!node) return;
      let child = boxes.get(frame[node]);
      if (!child) {
        child = { frame: frame[node], weight: this.self.map(() => 0), parent: box, nodes: [], ends: [] };
        boxes.set(frame[node], child);
      }
      child.nodes.push(node);
      child.ends.push(end);
      for (let measure = 0; measure < this.measures; measure++) child.weight[measure] += this.self[measure][end];
    });
    return [...boxes.values()].sort((a, b) => widthOf(b.weight) - widthOf(a.weight) || a.frame - b.frame);
  }

  /** @returns {FunctionRow[]} */
  functions() {
    const { frame } = this.tree;
    const [self, total] = [0, 0].map(() => this.columns(this.frames.length));
    for (let measure = 0; measure < this.measures; measure++) {
      const [selfOfNode, totalOfNode] = [this.self[measure], this.total[measure]];
      const [selfOfFrame, totalOfFrame] = [self[measure], total[measure]];
      for (let node = 1; node < this.size; node++) {
        selfOfFrame[frame[node]] += selfOfNode[node];
        if (this.outermost[node]) totalOfFrame[frame[node]] += totalOfNode[node];
      }
    }
    return this.frames
      .map((_, at) => ({ frame: at, self: self.map((sums) => sums[at]), total: total.map((sums) => sums[at]) }))
      .filter((row) => hasSamples(row.total) && !["command", "cut"].includes(this.frames[row.frame].kind));
  }

  /**
   * The frames next to one, heaviest first. A stack counts once for each, however it recurses.
   * @param {number} wanted @param {boolean} callers
   */
  neighbours(wanted, callers) {
    const { frame, parent, end } = this.tree;
    /** @type {Map<number, {frame: number, weight: Weight, coveredTo: number}>} */
    const found = new Map();
    for (let node = 1; node < this.size; node++) {
      if (frame[callers ? node : parent[node]] !== wanted) continue;
      const other = frame[callers ? parent[node] : node];
      const entry = found.get(other) || { frame: other, weight: this.total.map(() => 0), coveredTo: 0 };
      if (node < entry.coveredTo) continue;
      entry.coveredTo = end[node];
      for (let measure = 0; measure < this.measures; measure++) entry.weight[measure] += this.total[measure][node];
      found.set(other, entry);
    }
    return [...found.values()]
      .filter((entry) => hasSamples(entry.weight))
      .sort((a, b) => widthOf(b.weight) - widthOf(a.weight));
  }

  /**
   * The weight of the stacks that have any of some frames.
   * @param {boolean[]} marked
   */
  weightThrough(marked) {
    const { frame, end } = this.tree;
    const weight = this.total.map(() => 0);
    for (let node = 1; node < this.size; node++) {
      if (!marked[frame[node]]) continue;
      for (let measure = 0; measure < this.measures; measure++) weight[measure] += this.total[measure][node];
      node = end[node] - 1;
    }
    return weight;
  }
}
