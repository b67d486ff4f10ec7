// The state as a Python script, which prints the table that is on screen.

import { MOMENTUM, START_BIAS } from "./model.js";

const OPTIMIZERS = {
  sgd: (rate) => `SGD(learning_rate=${rate})`,
  momentum: (rate) => `SGD(learning_rate=${rate}, momentum=${MOMENTUM})`,
  adam: (rate) => `Adam(learning_rate=${rate})`,
};

/** Keras refuses a learning rate that is an int. */
const float = (value) => (Number.isInteger(value) ? value.toFixed(1) : value);

function array(values) {
  const rows = [];
  for (let i = 0; i < values.length; i += 8) rows.push(values.slice(i, i + 8).join(", "));
  return `np.array([${rows.join(`,\n${" ".repeat(14)}`)}], dtype=float)`;
}

export function toScript({ points, optimizer, rate, loss, l2, scale, step }) {
  const penalty = l2 ? `\n    kernel_regularizer=keras.regularizers.L2(${l2}),` : "";
  const bias = START_BIAS[loss]
    ? `\n    # Just off zero, so that round-off never decides the sign of an error.
    bias_initializer=keras.initializers.Constant(${START_BIAS[loss]}),`
    : "";
  return `import keras
import numpy as np

# The explorer computes in float64.
keras.config.set_floatx("float64")
keras.config.set_dtype_policy("float64")

x = ${array(points.map(([x]) => x))}
y = ${array(points.map(([, y]) => y))}
shift, spread = ${scale ? "x.mean(), x.std()" : "0.0, 1.0  # no scaling"}
X = ((x - shift) / spread).reshape(-1, 1)

layer = keras.layers.Dense(
    1,
    kernel_initializer="zeros",${bias}${penalty}
)
model = keras.Sequential([keras.Input(shape=(1,)), layer])
optimizer = keras.optimizers.${OPTIMIZERS[optimizer](float(rate))}
model.compile(optimizer=optimizer, loss="${loss}")

path = [[0.0, 0.0]]  # the weight and the bias, after each step
for step in range(${step}):
    model.train_on_batch(X, y)
    path.append([weights.item() for weights in model.get_weights()])

print("       slope intercept loss")
for name, (w, b) in [("Neuron", path[-1]), ("OLS", np.polyfit(X[:, 0], y, 1))]:
    errors = w * X[:, 0] + b - y
    loss = np.mean(${loss === "mse" ? "errors**2" : "np.abs(errors)"})${l2 ? ` + ${l2} * w * w` : ""}
    print(f"{name:6} {w / spread:.4f} {b - w * shift / spread:.4f} {loss:.4f}")
`;
}
