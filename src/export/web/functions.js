// The table of functions, and the callers and callees of one.
"use strict";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: FunctionRow) => string} text
 * @property {(row: FunctionRow) => number} [size] Without it, the column is sorted as text.
 */
const ROWS_AT_ONCE = 200;

class FunctionTable {
  /** @param {Model} model @param {(frame: number) => void} onChoose */
  constructor(model, onChoose) {
    this.model = model;
    this.onChoose = onChoose;
    this.columns = this.chooseColumns();
    this.order = this.columns[0];
    this.reversed = false;
    this.limit = ROWS_AT_ONCE;
    this.chosen = -1;
    /** @type {FunctionRow[]} */
    this.rows = [];
    this.addHeadings();
    this.body = addElement(byId("functions"), "tbody");
    this.body.onkeydown = (event) => this.press(event);
  }

  /**
   * A share of the whole, or with a baseline the change.
   * @param {Weight} weight
   */
  figure(weight) {
    const { facts } = this.model.recording;
    return facts.compares ? formatChange(facts, weight) : formatPercent(weight[PERIOD], this.model.total[PERIOD][0]);
  }

  /** @returns {Column[]} */
  chooseColumns() {
    const { facts } = this.model.recording;
    /** @type {(title: string, size: (row: FunctionRow) => number, text: Column["text"]) => Column} */
    const number = (title, size, text) => ({ title, className: "number", size, text });
    /** @param {Weight} weight */
    const size = (weight) => (facts.compares ? Math.abs(changeOf(weight)) : weight[PERIOD]);
    /** @param {string} title @param {number} at */
    const period = (title, at) => number(title, (row) => row.self[at], (row) => formatPeriod(facts, row.self[at]));
    /** @type {Column} */
    const object = { title: "Object", className: "object", text: (row) => facts.frames[row.frame].object };
    return [
      number("Self", (row) => size(row.self), (row) => this.figure(row.self)),
      number("Total", (row) => size(row.total), (row) => this.figure(row.total)),
      ...(facts.compares
        ? [period("Before", PERIOD_BEFORE), period("After", PERIOD)]
        : [number("Samples", (row) => row.self[SAMPLES], (row) => row.self[SAMPLES].toLocaleString("en"))]),
      { title: "Function", className: "", text: (row) => formatName(facts.frames[row.frame]) },
      // A comparison has no room for this one.
      ...(facts.compares ? [] : [object]),
    ];
  }

  addHeadings() {
    const line = addElement(addElement(byId("functions"), "thead"), "tr");
    for (const column of this.columns) {
      addElement(addElement(line, "th", "", column.className), "button", column.title).onclick = () => {
        this.reversed = this.order === column && !this.reversed;
        this.order = column;
        this.show(this.rows);
      };
    }
  }

  /** @param {FunctionRow[]} rows */
  show(rows, limit = ROWS_AT_ONCE) {
    const { size, text } = this.order;
    const sign = this.reversed ? -1 : 1;
    const { compare } = new Intl.Collator("en");
    this.limit = limit;
    this.rows = rows.sort((a, b) => sign * (size ? size(b) - size(a) : compare(text(a), text(b))) || a.frame - b.frame);
    const direction = Boolean(size) === this.reversed ? "ascending" : "descending";
    byId("functions").querySelectorAll("th").forEach((heading, at) => {
      heading.setAttribute("aria-sort", this.columns[at] === this.order ? direction : "none");
    });
    this.body.replaceChildren();
    for (const row of rows.slice(0, limit)) {
      const line = addElement(this.body, "tr");
      for (const column of this.columns) addElement(line, "td", column.text(row), column.className);
      line.title = formatName(this.model.frames[row.frame]);
      makeActive(line, () => this.onChoose(row.frame));
    }
    if (rows.length > limit) {
      const line = addElement(this.body, "tr");
      const more = addElement(line, "td", `Show more (${rows.length - limit} left)`, "faint");
      more.setAttribute("colspan", String(this.columns.length));
      makeActive(line, () => this.show(rows, limit * 4));
    }
    this.mark(this.chosen);
  }

  /**
   * Tab reaches only one row; the arrow keys reach the rest.
   * @param {number} frame
   */
  mark(frame) {
    this.chosen = frame;
    const place = this.rows.slice(0, this.limit).findIndex((row) => row.frame === frame);
    this.body.querySelectorAll("tr").forEach((line, at) => {
      line.setAttribute("aria-current", String(at === place));
      line.tabIndex = at === Math.max(place, 0) ? 0 : -1;
    });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const line = /** @type {Element} */ (event.target);
    const next = event.key === "ArrowDown" ? line.nextSibling : event.key === "ArrowUp" && line.previousSibling;
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  }

  /** @param {HTMLElement} pane @param {number} frame */
  showCalls(pane, frame) {
    for (const title of ["Callers", "Callees"]) {
      const table = addElement(pane, "table", "", title.toLowerCase());
      const headings = addElement(table, "tr");
      addElement(headings, "th", "Total", "number");
      addElement(headings, "th", title);
      const root = this.model.tree.frame[0];
      const entries = this.model.neighbours(frame, title === "Callers").filter((entry) => entry.frame !== root);
      for (const entry of entries) {
        const line = addElement(table, "tr");
        addElement(line, "td", this.figure(entry.weight), "number");
        addElement(line, "td", formatName(this.model.frames[entry.frame]));
        makeActive(line, () => this.onChoose(entry.frame));
      }
      if (!entries.length) addElement(pane, "p", "None.");
    }
  }
}
