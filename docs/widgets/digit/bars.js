// The ten probabilities, as bars.

export const BARS = Array.from(
  { length: 10 },
  (_, digit) => `<li><b>${digit}</b> <span class="track"><i></i></span> <span class="value"></span></li>`,
).join("");

export const percent = (probability) => `${(100 * probability).toFixed(1)}%`;

/** Without `probabilities`, the bars are emptied. */
export function showBars(list, probabilities) {
  [...list.children].forEach((row, digit) => {
    const probability = probabilities?.[digit];
    row.style.setProperty("--share", probability ?? 0);
    row.classList.toggle("top", probability === Math.max(...(probabilities ?? [])));
    row.querySelector(".value").textContent = probabilities ? percent(probability) : "";
  });
}
