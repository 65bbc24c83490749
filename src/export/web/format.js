// Figures as words, and small helpers for the document. Names only ever become text nodes.
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} parent @param {string} tag */
function addElement(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

/**
 * A row that a click or Enter acts on.
 * @param {HTMLElement} row @param {() => void} action
 */
function makeActive(row, action) {
  row.tabIndex = 0;
  row.onclick = action;
  row.onkeydown = (event) => {
    if (event.key === "Enter") action();
  };
}

/**
 * Sizes a canvas for the screen, and clears it.
 * @param {HTMLElement} element
 */
function freshCanvas(element) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** @param {number} part @param {number} whole */
const formatPercent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;

/** @param {Frame} frame */
const formatName = (frame) => (frame.kind === "inlined" ? `${frame.name} (inlined)` : frame.name);

/** @param {Facts} facts @param {number} period */
function formatPeriod(facts, period) {
  if (!facts.countsTime) return period.toLocaleString("en");
  return Math.abs(period) >= 1e9 ? `${(period / 1e9).toFixed(2)} s` : `${(period / 1e6).toFixed(2)} ms`;
}

/** @param {Facts} facts @param {number} samples @param {number} period */
function formatTally(facts, samples, period) {
  const amount = formatPeriod(facts, period) + (facts.countsTime ? "" : " events");
  return `${samples.toLocaleString("en")} sample${samples === 1 ? "" : "s"}, ${amount}`;
}

/** @param {Weight} weight */
const changeOf = (weight) => weight[PERIOD] - weight[PERIOD_BEFORE];

/**
 * The same test as change_is_noise in profile/comparison.c.
 * @param {Weight} weight
 */
function isNoise(weight) {
  /** @param {number} period @param {number} samples */
  const variance = (period, samples) => (samples ? (period * period) / samples : 0);
  const spread = variance(weight[PERIOD], weight[SAMPLES]) + variance(weight[PERIOD_BEFORE], weight[SAMPLES_BEFORE]);
  return Math.abs(changeOf(weight)) <= 3 * Math.sqrt(spread);
}

/** @param {Facts} facts @param {Weight} weight */
function formatChange(facts, weight) {
  return `${isNoise(weight) ? "~" : ""}${changeOf(weight) > 0 ? "+" : ""}${formatPeriod(facts, changeOf(weight))}`;
}

/** @param {Facts} facts @param {Weight} weight */
function formatWeight(facts, weight) {
  const now = formatTally(facts, weight[SAMPLES], weight[PERIOD]);
  if (!facts.compares) return now;
  const before = formatTally(facts, weight[SAMPLES_BEFORE], weight[PERIOD_BEFORE]);
  return `${before} → ${now}: ${formatChange(facts, weight)}${isNoise(weight) ? " (within noise)" : ""}`;
}
