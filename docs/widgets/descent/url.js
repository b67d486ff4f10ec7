// The state as a query string. Reading yields only numbers in range and names from fixed lists.

import { PRESETS, canFit, snap } from "./data.js";
import { LOSSES, MAX_STEP, OPTIMIZERS } from "./model.js";

export const RATE_RANGE = [0.001, 2];
export const L2_RANGE = [0, 10];
const LONGEST_QUERY = 2000;
const DECIMAL = /^-?\d{1,6}(\.\d{1,8})?$/;

const oneOf = (choices) => (text) => (Object.hasOwn(choices, text) ? text : undefined);
const between = (low, high) => (text) =>
  DECIMAL.test(text) && low <= text && text <= high ? Number(text) : undefined;

function readPoints(text) {
  const pairs = text.split("_").map((pair) => pair.split("*"));
  if (!pairs.every((pair) => pair.length === 2 && pair.every((v) => DECIMAL.test(v)))) return;
  const points = pairs.map((pair) => snap(pair.map(Number)));
  return canFit(points) ? points : undefined;
}

// Each gives undefined for text that it does not accept.
const READERS = {
  optimizer: oneOf(OPTIMIZERS),
  rate: between(...RATE_RANGE),
  loss: oneOf(LOSSES),
  l2: between(...L2_RANGE),
  scale: (text) => (["true", "false"].includes(text) ? text === "true" : undefined),
  step: (text) => (/^\d+$/.test(text) ? between(0, MAX_STEP)(text) : undefined),
  points: readPoints,
};

/** Start from `preset`, or else the recipe, and take every other field that makes sense. */
export function fromQuery(query) {
  const fields = new URLSearchParams(query.length > LONGEST_QUERY ? "" : query);
  const state = { ...PRESETS[oneOf(PRESETS)(fields.get("preset")) ?? "recipe"].state };
  for (const [name, read] of Object.entries(READERS)) {
    state[name] = read(fields.get(name) ?? "") ?? state[name];
  }
  return state;
}

export function toQuery(state) {
  const fields = { ...state, points: state.points.map((point) => point.join("*")).join("_") };
  return `?${new URLSearchParams(Object.keys(READERS).map((name) => [name, fields[name]]))}`;
}
