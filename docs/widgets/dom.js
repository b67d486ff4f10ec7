// Helpers that both widgets use.

/** Fill `root` with fixed markup, and return its `data-part` elements by name. */
export function mount(root, markup) {
  root.innerHTML = markup;
  const parts = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(parts.map((part) => [part.dataset.part, part]));
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Write only a change, since a screen reader repeats a live region whenever it is written. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
