// The points and both lines. Each point is a button that a pointer or the arrow keys can move.

import { setAttributes } from "../dom.js";
import { Chart, shape } from "./chart.js";
import { X_RANGE, Y_RANGE, snap } from "./data.js";

const NUDGES = {
  ArrowLeft: [-0.1, 0],
  ArrowRight: [0.1, 0],
  ArrowUp: [0, 0.5],
  ArrowDown: [0, -0.5],
};

export class DataChart extends Chart {
  constructor(svg, handles, onChange) {
    super(svg);
    Object.assign(this, { handles, onChange });
    handles.addEventListener("pointerdown", (event) => this.#grab(event));
    handles.addEventListener("pointermove", (event) => this.#drag(event));
    handles.addEventListener("lostpointercapture", () => (this.held = undefined));
    handles.addEventListener("keydown", (event) => this.#nudge(event));
  }

  draw(problem, points) {
    Object.assign(this, { problem, points });
    this.errors = shape("path", { class: "errors" });
    this.line = shape("path", { class: "neuron-line" });
    const area = this.frame(X_RANGE, Y_RANGE, "x", "y");
    const ols = shape("path", { class: "ols-line", d: this.#across(problem.ols) });
    area.append(shape("text", { x: 8, y: 18 }, "Drag any point"), this.errors, ols, this.line);
    this.#placeHandles();
  }

  showWeights(weights) {
    const [slope, intercept] = this.problem.toLine(weights);
    const errors = this.points.map(([x, y]) => this.through([[x, y], [x, slope * x + intercept]]));
    this.errors.setAttribute("d", errors.join(""));
    this.line.setAttribute("d", this.#across(weights));
  }

  #across(weights) {
    const [slope, intercept] = this.problem.toLine(weights);
    return this.through(X_RANGE.map((x) => [x, slope * x + intercept]));
  }

  /** Buttons are reused, so that one keeps the focus while it moves. */
  #placeHandles() {
    const buttons = this.handles.children;
    while (buttons.length > this.points.length) this.handles.lastChild.remove();
    while (buttons.length < this.points.length) {
      const attributes = { type: "button", class: "point", "aria-describedby": "point-help" };
      this.handles.append(setAttributes(document.createElement("button"), attributes));
    }
    this.points.forEach(([x, y], i) => {
      const [left, top] = this.toOffset([x, y]);
      Object.assign(buttons[i].style, { left: `${left}px`, top: `${top}px` });
      buttons[i].setAttribute("aria-label", `Point ${i + 1}: x ${x}, y ${y}`);
    });
  }

  /** Buttons overlap where points are close, so take the nearest point and not the topmost. */
  #grab(event) {
    if (event.button !== 0 || this.held) return;
    const pointer = this.fromPointer(event);
    const [u, v] = this.toPixels(pointer);
    const pixels = this.points.map((point) => this.toPixels(point));
    const distances = pixels.map(([x, y]) => Math.hypot(x - u, y - v));
    const index = distances.indexOf(Math.min(...distances));
    const offset = this.points[index].map((value, axis) => value - pointer[axis]);
    this.held = { index, offset, id: event.pointerId };
    this.handles.children[index].setPointerCapture(event.pointerId);
    this.handles.children[index].focus({ preventScroll: true });
    event.preventDefault();
  }

  #drag(event) {
    if (this.held?.id !== event.pointerId) return;
    this.#move(this.held.index, this.fromPointer(event), this.held.offset);
  }

  #nudge(event) {
    if (!Object.hasOwn(NUDGES, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = [...this.handles.children].indexOf(event.target);
    this.#move(index, this.points[index], NUDGES[event.key]);
  }

  #move(index, [x, y], [dx, dy]) {
    this.onChange(this.points.map((point, i) => (i === index ? snap([x + dx, y + dy]) : point)));
  }
}
