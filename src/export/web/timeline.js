// Activity over time, and the choice of a range of it.
"use strict";

const SCALE_HEIGHT = 13;

class Timeline {
  /** @param {Recording} recording @param {Choice} choice @param {() => void} onChange */
  constructor(recording, choice, onChange) {
    this.recording = recording;
    this.choice = choice;
    this.onChange = onChange;
    this.canvas = byId("timeline");
    this.count = recording.facts.timeline.count;
    this.anchor = 0;
    this.head = -1;
    byId("time").hidden = this.count < 2;
    this.canvas.onpointerdown = (event) => this.drag(event);
    this.canvas.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  isNarrowed() {
    return this.choice.last - this.choice.first + 1 < this.count;
  }

  /** @param {number} anchor @param {number} head */
  select(anchor, head) {
    /** @param {number} step */
    const clamp = (step) => Math.min(Math.max(step, 0), this.count - 1);
    [this.anchor, this.head] = [clamp(anchor), clamp(head)];
    this.choice.first = Math.min(this.anchor, this.head);
    this.choice.last = Math.max(this.anchor, this.head);
    this.draw();
  }

  selectAll() {
    this.select(0, this.count - 1);
    this.head = -1;
  }

  /** @param {PointerEvent} start */
  drag(start) {
    /** @param {PointerEvent} event */
    const stepAt = (event) => Math.floor((event.offsetX / this.canvas.clientWidth) * this.count);
    const anchor = stepAt(start);
    this.canvas.setPointerCapture(start.pointerId);
    this.canvas.onpointermove = (event) => this.select(anchor, stepAt(event));
    this.canvas.onpointerup = (event) => {
      this.canvas.onpointermove = this.canvas.onpointerup = null;
      if (Math.abs(event.clientX - start.clientX) < 3) this.selectAll();
      else this.select(anchor, stepAt(event));
      this.onChange();
    };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const move = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (!move) return;
    event.preventDefault();
    if (this.head < 0) this.select(0, 0);
    else this.select(event.shiftKey ? this.anchor : this.anchor + move, this.head + move);
    this.onChange();
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawScale(pen) {
    const width = this.canvas.clientWidth;
    const perPixel = (this.count * this.recording.facts.timeline.step) / width;
    const unit = 10 ** Math.floor(Math.log10(perPixel * 100));
    const interval = unit * ([1, 2, 5].find((times) => (times * unit) / perPixel >= 100) || 10);
    pen.globalAlpha = 0.8;
    pen.fillStyle = getComputedStyle(document.body).color;
    pen.font = "10px system-ui, sans-serif";
    for (let time = 0; time < width * perPixel; time += interval) {
      pen.fillRect(Math.round(time / perPixel), 0, 1, SCALE_HEIGHT - 2);
      pen.fillText(`${Number(time.toPrecision(6))} s`, time / perPixel + 4, SCALE_HEIGHT - 3);
    }
  }

  draw() {
    const { shown, facts } = this.recording;
    const { thread, first, last } = this.choice;
    const sums = new Float64Array(this.count);
    for (let i = 0; i < shown.step.length; i++) {
      if (thread < 0 || shown.thread[i] === thread) sums[shown.step[i]] += shown.period[i];
    }
    const pen = freshCanvas(this.canvas);
    const [width, height] = [this.canvas.clientWidth / this.count, this.canvas.clientHeight];
    const scale = (height - SCALE_HEIGHT) / (Math.max(...sums) || 1);
    pen.fillStyle = getComputedStyle(this.canvas).color;
    sums.forEach((sum, step) => {
      const left = Math.round(step * width);
      pen.globalAlpha = step >= first && step <= last ? 0.6 : 0.15;
      pen.fillRect(left, height - sum * scale, Math.round((step + 1) * width) - left, sum * scale);
    });
    pen.globalAlpha = 0.15;
    if (this.isNarrowed()) pen.fillRect(first * width, 0, (last - first + 1) * width, height);

    this.drawScale(pen);
    const { start, step } = facts.timeline;
    const [from, to] = [first * step, (last + 1) * step];
    byId("range").textContent = this.isNarrowed()
      ? `${from.toFixed(3)} s to ${to.toFixed(3)} s (--time ${(start + from).toFixed(6)},${(start + to).toFixed(6)})`
      : `${to.toFixed(3)} s in all; drag to choose a range`;
  }
}
