// The 28 x 28 input, as MNIST stores it: light ink on black.

import { SIDE } from "./prepare.js";

export function showInput(canvas, pixels) {
  const image = new ImageData(SIDE, SIDE);
  pixels?.forEach((value, i) => image.data.set([255, 255, 255, 255 * value], 4 * i));
  canvas.getContext("2d").putImageData(image, 0, 0);
}
