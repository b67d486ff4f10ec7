// The explorer's fixed HTML. Nothing that the reader supplies goes into it.

import { PRESETS } from "./data.js";
import { MAX_STEP } from "./model.js";
import { STAR } from "./surface-chart.js";

const button = (part, text, style = "") =>
  `<button type="button" class="button ${style}" data-part="${part}">${text}</button>`;

const choice = (name, legend, options) => `
  <fieldset><legend>${legend}</legend><div class="segments">${options
    .map((text) => `<label><input type="radio" name="${name}" value="${text.toLowerCase()}">${text}</label>`)
    .join("")}</div></fieldset>`;

const slider = (name, text) => `
  <label class="slider"><span>${text} <b aria-hidden="true"></b> <small></small></span>
    <input type="range" name="${name}"></label>`;

const key = (mark, text, part = "") =>
  `<span class="key" ${part && `data-part="${part}"`}>
    <svg viewBox="-10 -10 20 20" aria-hidden="true">${mark}</svg>${text}</span>`;

export const MARKUP = `
<div class="presets" role="group" aria-label="Presets">
  ${Object.entries(PRESETS).map(([id, { name }]) => button(id, name)).join("")}
</div>
<div class="panels">
  <div>
    <div class="caption"><b>Data</b>
      ${key('<path class="ols-line" d="M-10 0H10"/>', "OLS")}
      ${key('<path class="neuron-line" d="M-10 0H10"/>', "neuron")}</div>
    <div class="plot">
      <svg data-part="data" role="img" aria-label="The OLS line and the neuron's line"></svg>
      <div data-part="handles" role="group" aria-label="Data points"></div>
    </div>
  </div>
  <div>
    <div class="caption"><b>Loss surface</b>
      ${key(`<path class="star" d="${STAR}"/>`, "OLS")}
      ${key('<path class="head" d="M0 0h0"/>', "neuron")}
      ${key('<circle class="lowest" r="7"/>', "lowest", "lowestKey")}</div>
    <div class="plot">
      <svg data-part="surface" role="img"
        aria-label="Contours of the loss, with the OLS point and the neuron's path"></svg>
    </div>
  </div>
</div>
<div class="row transport">
  ${button("play", "Play", "primary")}${button("forward", "Step")}${button("rewind", "Rewind")}
  <label class="slider"><span>Steps <b data-part="count" aria-hidden="true"></b></span>
    <input type="range" data-part="timeline" max="${MAX_STEP}"></label>
</div>
<div class="panels">
  <form class="settings" data-part="form" aria-label="Training settings" autocomplete="off">
    ${choice("optimizer", "Optimizer", ["SGD", "Momentum", "Adam"])}
    ${choice("loss", "Loss", ["MSE", "MAE"])}
    ${slider("rate", "Learning rate")}
    ${slider("l2", "L2 penalty")}
    <label class="tick"><input type="checkbox" name="scale">Standardise x</label>
  </form>
  <div>
    <table class="readout">
      <thead><tr><td></td><th>Slope</th><th>Intercept</th><th>Loss</th></tr></thead>
      <tbody>
        <tr data-part="neuronRow"><th scope="row" class="neuron">Neuron</th><td></td><td></td><td></td></tr>
        <tr data-part="olsRow"><th scope="row" class="ols">OLS</th><td></td><td></td><td></td></tr>
      </tbody>
    </table>
    <p class="verdict" data-part="verdict" role="status">
      <b data-part="headline"></b> <span data-part="explanation"></span></p>
  </div>
</div>
<div class="panels footer">
  <div>
    <div class="row">${button("add", "Add an outlier")}${button("remove", "Remove last point")}</div>
    <p class="hint" id="point-help">Drag a point, or tab to it and use the arrow keys.</p>
  </div>
  <div>
    <div class="row">${button("copyScript", "Copy as Keras")}${button("copyLink", "Copy link")}</div>
    <p class="hint" data-part="copied" role="status"></p>
  </div>
</div>
<details class="note" data-part="listing"><summary>The Keras script</summary>
  <pre><code data-part="script" tabindex="0"></code></pre>
</details>`;
