// Ties the views to the controls.
"use strict";

const TABS = ["calls", "source", "assembly"];

class Page {
  /** @param {Recording} recording */
  constructor(recording) {
    this.facts = recording.facts;
    this.model = new Model(recording);
    this.choice = { thread: -1, first: 0, last: this.facts.timeline.count - 1 };
    this.inverted = false;
    this.tab = TABS[0];
    /** @type {FunctionRow[]} */
    this.functions = [];
    this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
    this.threadMenu = /** @type {HTMLSelectElement} */ (byId("thread"));
    this.graph = new Graph(this.model, (frame) => this.choose(frame));
    this.table = new FunctionTable(this.model, (frame) => this.choose(frame));
    this.timeline = new Timeline(recording, this.choice, () => this.reweigh());

    document.title = byId("title").textContent = this.facts.title;
    for (const note of this.facts.notes) {
      addElement(byId("notes"), "li", note, note.endsWith("are complete") ? "faint" : "");
    }
    document.body.classList.toggle("compares", this.facts.compares);
    this.listThreads(recording.shown);
    this.listen();
    this.reweigh();
    if (this.table.rows.length) this.choose(this.table.rows[0].frame);
    byId("graph").focus({ preventScroll: true });
  }

  /** @param {Counts} counts */
  listThreads(counts) {
    const threads = this.facts.threads.map((thread, index) => ({ ...thread, index, period: 0 }));
    counts.thread.forEach((thread, i) => (threads[thread].period += counts.period[i]));
    const whole = threads.reduce((sum, { period }) => sum + period, 0);
    this.threadMenu.add(new Option("All threads", "-1"));
    for (const { name, tid, index, period } of threads.sort((a, b) => b.period - a.period)) {
      if (period) this.threadMenu.add(new Option(`${name} ${tid} (${formatPercent(period, whole)})`, String(index)));
    }
    this.threadMenu.hidden = this.facts.compares;
  }

  listen() {
    this.searchBox.oninput = () => this.search();
    this.threadMenu.onchange = () => this.reweigh();
    byId("invert").onclick = () => this.invert();
    byId("tall").onclick = () => {
      byId("tall").setAttribute("aria-pressed", String(document.body.classList.toggle("tall")));
    };
    byId("reset").onclick = () => this.reset();
    byId("theme").onclick = () => {
      document.documentElement.classList.toggle("dark");
      this.graph.draw();
      this.timeline.draw();
    };
    byId("show-keys").onclick = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
    for (const tab of TABS) byId(`tab-${tab}`).onclick = () => this.choose(this.table.chosen, tab);
    document.onkeydown = (event) => this.press(event);
  }

  reweigh() {
    this.choice.thread = Number(this.threadMenu.value);
    this.model.weigh(this.choice);
    byId("summary").textContent = `${this.facts.event}: ${formatWeight(this.facts, this.model.totalAt(0))}`;
    this.functions = this.model.functions();
    this.timeline.draw();
    this.graph.rebuild(this.inverted);
    this.search();
    this.choose(this.table.chosen);
  }

  search() {
    const words = this.searchBox.value;
    /** @type {RegExp?} */
    let pattern = null;
    try {
      pattern = new RegExp(words, "i");
    } catch (_) {
      // Such as "operator(": it is still found as it was typed.
    }
    const matches = this.facts.frames.map(
      ({ name }) => words !== "" && (name.includes(words) || (pattern !== null && pattern.test(name))),
    );
    const weight = words ? this.model.weightThrough(matches) : null;
    byId("matched").textContent = weight ? `${this.table.figure(weight)} in matching stacks` : "";
    this.graph.matches = matches;
    this.graph.draw();
    this.table.show(this.functions.filter((row) => !words || matches[row.frame]));
  }

  /** @param {number} frame */
  choose(frame, tab = this.tab) {
    if (frame < 0) return;
    this.tab = tab;
    this.table.mark(frame);
    this.graph.chosen = frame;
    this.graph.draw();
    byId("chosen").textContent = formatName(this.facts.frames[frame]);
    for (const name of TABS) byId(`tab-${name}`).setAttribute("aria-pressed", String(name === tab));
    const pane = byId("detail");
    pane.replaceChildren();
    pane.scrollTop = 0;
    if (tab === "calls") this.table.showCalls(pane, frame);
    else showCode(pane, this.model, frame, tab === "assembly");
  }

  invert() {
    this.inverted = !this.inverted;
    byId("invert").setAttribute("aria-pressed", String(this.inverted));
    this.graph.rebuild(this.inverted);
  }

  reset() {
    this.graph.zoomed = this.graph.root;
    this.searchBox.value = "";
    this.threadMenu.value = "-1";
    this.timeline.selectAll();
    this.reweigh();
  }

  /** Undoes one thing. */
  stepBack() {
    if (document.activeElement !== this.searchBox && this.graph.zoomed !== this.graph.root) {
      this.graph.zoomed = this.graph.root;
    } else if (document.activeElement !== this.searchBox && this.timeline.isNarrowed()) {
      this.timeline.selectAll();
    } else {
      this.searchBox.value = "";
      byId("graph").focus();
    }
    this.reweigh();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, string>} */
    const buttons = { i: "invert", g: "tall", t: "theme", "?": "show-keys" };
    for (const tab of TABS) buttons[tab[0]] = `tab-${tab}`;
    if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").hasAttribute("open")) return;
    if (event.key === "Escape") this.stepBack();
    else if (event.target === this.searchBox && event.key === "Enter") byId("graph").focus();
    else if (event.target === this.searchBox || event.target === this.threadMenu) return;
    else if (event.key === "/") this.searchBox.select();
    else if (event.key in buttons) byId(buttons[event.key]).click();
    else return;
    if (event.key === "/") this.searchBox.focus();
    event.preventDefault();
  }
}

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
const opened = loadRecording().then((recording) => new Page(recording));
opened.catch((error) => (byId("title").textContent = `This page cannot be shown: ${error}`));
