// The network: dense layers with ReLU between them and softmax at the end.
// tools/export_digit_model.py writes the weights file, and describes its layout.

export async function loadNetwork() {
  const response = await fetch(new URL("weights.bin", import.meta.url));
  if (!response.ok) throw new Error(`The weights did not load: HTTP ${response.status}`);
  return parse(await response.arrayBuffer());
}

function parse(buffer) {
  let offset = 0;
  const take = (Type, length) => {
    const values = new Type(buffer, offset, length); // throws if the file is cut short
    offset += values.byteLength;
    return values;
  };
  const layers = [];
  do {
    const [inputs, units] = take(Uint32Array, 2);
    const [scale, bias] = [take(Float32Array, units), take(Float32Array, units)];
    layers.push({ scale, bias, kernel: take(Int8Array, inputs * units) });
  } while (offset < buffer.byteLength);
  return layers;
}

function dense({ scale, bias, kernel }, inputs) {
  const sums = new Float64Array(bias.length);
  inputs.forEach((input, row) => {
    if (input === 0) return;
    for (let unit = 0; unit < sums.length; unit++) {
      sums[unit] += input * kernel[row * sums.length + unit];
    }
  });
  return sums.map((sum, unit) => sum * scale[unit] + bias[unit]);
}

function softmax(scores) {
  const top = Math.max(...scores);
  const powers = Array.from(scores, (score) => Math.exp(score - top));
  const total = powers.reduce((sum, power) => sum + power);
  return powers.map((power) => power / total);
}

/** Ten probabilities, from 784 pixels between 0 (paper) and 1 (ink). */
export function predict(layers, pixels) {
  let values = pixels;
  for (const layer of layers.slice(0, -1)) values = dense(layer, values).map((v) => Math.max(v, 0));
  return softmax(dense(layers.at(-1), values));
}
