// The training settings, as a form.

import { L2_RANGE, RATE_RANGE } from "./url.js";

/** Round values within a range, about evenly spaced on a log scale. */
function notches(multiples, [low, high]) {
  const values = [-3, -2, -1, 0, 1].flatMap((power) => multiples.map((m) => +`${m}e${power}`));
  return values.filter((value) => low <= value && value <= high);
}

const SLIDERS = {
  rate: notches([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], RATE_RANGE),
  l2: [0, ...notches([1, 2, 5], [0.01, L2_RANGE[1]])],
};

export class Settings {
  constructor(form, onChange) {
    this.fields = form.elements;
    for (const name in SLIDERS) this.fields[name].max = SLIDERS[name].length - 1;
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target: { name, value, checked } }) => {
      onChange({ [name]: name === "scale" ? checked : (SLIDERS[name]?.[value] ?? value) });
    });
  }

  show(state, rateLimit) {
    this.fields.optimizer.value = state.optimizer;
    this.fields.loss.value = state.loss;
    this.fields.scale.checked = state.scale;
    for (const [name, values] of Object.entries(SLIDERS)) {
      const slider = this.fields[name];
      slider.value = values.findIndex((value) => value >= state[name]);
      slider.setAttribute("aria-valuetext", state[name]);
      slider.parentNode.querySelector("b").textContent = state[name];
    }
    this.fields.rate.parentNode.querySelector("small").textContent =
      rateLimit < Infinity ? `diverges above ${rateLimit.toPrecision(3)}` : "";
  }
}
