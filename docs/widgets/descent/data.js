// The points, the rules for changing them, and the presets.

import { clamp } from "../dom.js";

export const X_RANGE = [0, 5];
export const Y_RANGE = [-5, 20];
export const [MIN_POINTS, MAX_POINTS] = [3, 30];

// y = 3x + 1, with a little noise.
const SPREAD_OUT = [
  [0.3, 2.6], [0.8, 2.5], [1.3, 5.7], [1.8, 5.6], [2.3, 8.6],
  [2.7, 8.3], [3.2, 11.4], [3.7, 11.3], [4.2, 14.2], [4.7, 14.9],
];
// y = 4x - 8, with every x far from zero.
const BUNCHED = [
  [3.1, 4.9], [3.3, 4.4], [3.5, 6.8], [3.7, 6.1], [3.9, 8.2],
  [4.1, 7.7], [4.3, 9.9], [4.5, 9.3], [4.7, 11.4], [4.9, 11.3],
];

const PLAIN = { optimizer: "sgd", loss: "mse", l2: 0, scale: false, step: 100 };

export const PRESETS = {
  recipe: {
    name: "The recipe falls short",
    state: { ...PLAIN, points: SPREAD_OUT, optimizer: "adam", rate: 0.001, step: 800 },
  },
  divergence: {
    name: "Divergence",
    state: { ...PLAIN, points: SPREAD_OUT, rate: 0.12, step: 7 },
  },
  valley: {
    name: "A narrow valley",
    state: { ...PLAIN, points: BUNCHED, rate: 0.05 },
  },
  fix: {
    name: "The fix",
    state: { ...PLAIN, points: BUNCHED, rate: 0.05, scale: true },
  },
};

/** The nearest point that is on the chart and has two decimals, so that a URL holds it exactly. */
export function snap([x, y]) {
  return [clamp(x, ...X_RANGE), clamp(y, ...Y_RANGE)].map((v) => Math.round(v * 100) / 100 + 0);
}

/** Are there enough points, not too many, and more than one x, so that one line fits best? */
export function canFit(points) {
  const counted = points.length >= MIN_POINTS && points.length <= MAX_POINTS;
  return counted && points.some(([x]) => x !== points[0][0]);
}

/** A point far from the line, and clear of the points that are already there. */
export function outlier(points, [slope, intercept]) {
  const candidates = [];
  for (let x = 4.6; x > 0; x -= 0.3) {
    const heights = slope * x + intercept > 7.5 ? [-3, -1, 1] : [18, 16, 14];
    candidates.push(...heights.map((y) => snap([x, y])));
  }
  const isClear = ([x, y]) => points.every(([u, v]) => Math.hypot(x - u, (y - v) / 5) > 0.45);
  return candidates.find(isClear) ?? candidates[0];
}
