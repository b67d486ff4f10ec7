// Where the neuron has got to, in numbers and in words.

import { setText } from "../dom.js";

function format(value) {
  if (!Number.isFinite(value)) return "overflow";
  const text = Math.abs(value) < 1e5 ? value.toFixed(4) : value.toExponential(2);
  return text.replace(/^-(?=0\.0000)/, "").replace("-", "−");
}

/** Write the slope, intercept and loss of `weights` in the cells of a table row. */
export function fillRow(row, problem, weights) {
  const values = [...problem.toLine(weights), problem.loss(weights)];
  row.querySelectorAll("td").forEach((cell, i) => setText(cell, format(values[i])));
}

/** [kind, headline, explanation] */
export function verdict(problem, weights, state) {
  if (state.step === 0) return ["short", "Ready.", "Both weights start at zero."];
  if (state.rate > problem.rateLimit(state)) {
    return ["diverging", "Diverging.", "Each step overshoots by more than the last. Lower the rate."];
  }
  const [line, best] = [problem.toLine(weights), problem.toLine(problem.lowest)];
  const gap = Math.max(...line.map((value, i) => Math.abs(value - best[i])));
  const excess = problem.loss(weights) - problem.loss(problem.lowest);
  if (state.loss === "mae" && excess < 0.05) {
    return ["arrived", "Near the lowest loss.", "MAE's gradient does not fade, so steps tend to hop."];
  }
  if (gap < 0.001 && state.l2) {
    return ["arrived", "Arrived at the ridge solution.", "The penalty moved the lowest point off OLS."];
  }
  if (gap < 0.001) return ["arrived", "Arrived at OLS.", "Slope and intercept are within 0.001 of it."];
  const size = excess < 0.0001 ? "less than 0.0001" : format(excess);
  return ["short", "Not there yet.", `The loss is ${size} above its lowest.`];
}
