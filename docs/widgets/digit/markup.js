// The digit reader's fixed HTML.

import { BARS } from "./bars.js";
import { SIZE } from "./pad.js";
import { SIDE } from "./prepare.js";

export const MARKUP = `
<div class="stages">
  <div class="drawing">
    <div class="caption"><b>Your drawing</b></div>
    <div class="pad" data-part="area" tabindex="0" role="application" aria-label="Drawing pad"
      aria-describedby="pen-help">
      <canvas data-part="canvas" width="${3 * SIZE}" height="${3 * SIZE}"></canvas>
      <span class="prompt" data-part="prompt">Draw a digit here</span>
      <span class="pen" data-part="marker"></span>
    </div>
  </div>
  <div class="row tools">
    <button type="button" class="button primary" data-part="clear">Clear</button>
    <button type="button" class="button" data-part="undo">Undo</button>
    <label class="tick"><input type="checkbox" data-part="centre" checked>Crop and centre</label>
  </div>
  <div class="input">
    <div class="caption"><b>${SIDE} × ${SIDE} input</b></div>
    <canvas data-part="input" width="${SIDE}" height="${SIDE}" role="img"
      aria-label="Your drawing as the network sees it"></canvas>
    <p class="answer" role="status"><b data-part="digit"></b> <span data-part="message"></span></p>
    <button type="button" class="button" data-part="retry" hidden>Try again</button>
  </div>
  <div class="probabilities">
    <div class="caption"><b>Probabilities</b></div>
    <ul class="bars" data-part="bars" aria-label="The probability of each digit">${BARS}</ul>
  </div>
</div>
<p class="hint" id="pen-help">By keyboard: tab to the pad. The arrow keys move the pen,
  <kbd>Space</kbd> lowers and lifts it, and <kbd>Backspace</kbd> undoes a stroke. <kbd>Home</kbd>,
  <kbd>End</kbd>, <kbd>Page Up</kbd> and <kbd>Page Down</kbd> move diagonally.</p>
<span class="unseen" data-part="penStatus" aria-live="polite"></span>`;
