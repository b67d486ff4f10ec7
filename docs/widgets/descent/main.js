// The descent explorer: holds the state, and connects the controls to the model and the charts.

import { mount, setText } from "../dom.js";
import { DataChart } from "./data-chart.js";
import { PRESETS, canFit, outlier } from "./data.js";
import { MARKUP } from "./markup.js";
import { MAX_STEP, Problem } from "./model.js";
import { Player } from "./player.js";
import { fillRow, verdict } from "./readout.js";
import { toScript } from "./script.js";
import { Settings } from "./settings.js";
import { SurfaceChart } from "./surface-chart.js";
import { fromQuery, toQuery } from "./url.js";

const parts = mount(document.getElementById("descent"), MARKUP);
const dataChart = new DataChart(parts.data, parts.handles, setPoints);
const surfaceChart = new SurfaceChart(parts.surface);
const settings = new Settings(parts.form, update);
const player = new Player(
  (step) => step !== state.step && update({ step }),
  (playing) => {
    parts.play.textContent = playing ? "Pause" : "Play";
    parts.verdict.setAttribute("aria-busy", playing);
  },
);

let state = fromQuery(location.search);
let problem, path, urlTimer;

function update(changes) {
  state = { ...state, ...changes };
  if (Object.keys(changes).some((name) => name !== "step")) train();
  showStep();
  setText(parts.copied, "");
  clearTimeout(urlTimer); // browsers limit how often a page may change its address
  urlTimer = setTimeout(() => history.replaceState(null, "", toQuery(state)), 200);
}

function setPoints(points) {
  if (canFit(points)) update({ points });
}

function train() {
  problem = new Problem(state);
  path = problem.descend(state);
  dataChart.draw(problem, state.points);
  surfaceChart.draw(problem, path, state);
  settings.show(state, problem.rateLimit(state));
  fillRow(parts.olsRow, problem, problem.ols);
  parts.lowestKey.hidden = state.loss === "mse" && !state.l2;
  parts.add.setAttribute("aria-disabled", !canFit([...state.points, state.points[0]]));
  parts.remove.setAttribute("aria-disabled", !canFit(state.points.slice(0, -1)));
  for (const [id, preset] of Object.entries(PRESETS)) {
    const chosen = toQuery({ ...preset.state, step: state.step }) === toQuery(state);
    parts[id].setAttribute("aria-pressed", chosen);
  }
}

function showStep() {
  const weights = path[state.step];
  dataChart.showWeights(weights);
  surfaceChart.showStep(state.step);
  fillRow(parts.neuronRow, problem, weights);
  const [kind, headline, explanation] = verdict(problem, weights, state);
  parts.verdict.dataset.kind = kind;
  setText(parts.headline, headline);
  setText(parts.explanation, explanation);
  parts.timeline.value = parts.count.textContent = state.step;
  parts.forward.setAttribute("aria-disabled", state.step === MAX_STEP);
  parts.script.textContent = toScript(state);
}

function goTo(step) {
  player.pause();
  update({ step: Math.min(step, MAX_STEP) });
}

/** Where the browser refuses, as it does on plain HTTP, `advise` says what to do instead. */
async function copy(text, done, advise) {
  player.pause();
  try {
    await navigator.clipboard.writeText(text);
    setText(parts.copied, done);
  } catch {
    setText(parts.copied, `The browser would not copy. ${advise()}`);
  }
}

const actions = {
  play: () => (player.playing ? player.pause() : player.play(state.step % MAX_STEP, MAX_STEP)),
  forward: () => goTo(state.step + 1),
  rewind: () => goTo(0),
  add: () => setPoints([...state.points, outlier(state.points, problem.toLine(problem.ols))]),
  remove: () => setPoints(state.points.slice(0, -1)),
  copyScript: () =>
    copy(toScript(state), "Copied. The script prints the table above.", () => {
      parts.listing.open = true;
      return "Select the script below.";
    }),
  copyLink: () =>
    copy(new URL(toQuery(state), location).href, "Link copied.", () => "Use the address bar."),
};
for (const [id, preset] of Object.entries(PRESETS)) {
  actions[id] = () => {
    player.pause();
    update(preset.state);
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) player.play(0, state.step);
  };
}
for (const [part, action] of Object.entries(actions)) parts[part].addEventListener("click", action);
parts.timeline.addEventListener("input", () => goTo(parts.timeline.valueAsNumber));

function redraw() {
  train();
  showStep();
}
redraw();
new ResizeObserver(redraw).observe(parts.surface.parentNode);
