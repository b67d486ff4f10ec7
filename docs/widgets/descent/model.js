// One neuron, trained as Keras trains it: from zero, in float64, on every point at each step.
// Weights are [w, b]. With scaling on they apply to standardised x; `toLine` converts them.

export const MAX_STEP = 1000;
export const MOMENTUM = 0.9;
// From zero, round steps can put the line exactly through a point. MAE's gradient there would hang
// on round-off, which differs between programs, so its bias starts just off zero.
export const START_BIAS = { mse: 0, mae: 1e-9 };
const [BETA_1, BETA_2, EPSILON] = [0.9, 0.999, 1e-7];

// Keras passes some constants through `ops.cast`, which rounds a Python float to float32.
const cast = Math.fround;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const LOSSES = {
  mse: { value: (error) => error * error, slope: (error) => 2 * error },
  mae: { value: Math.abs, slope: Math.sign },
};

// Each makes the update rule for one weight: from its gradient to its change.
export const OPTIMIZERS = {
  sgd: (rate) => (gradient) => -gradient * rate,
  momentum(rate) {
    let velocity = 0;
    return (gradient) => (velocity = velocity * cast(MOMENTUM) - gradient * rate);
  },
  adam(rate) {
    let [m, v, t] = [0, 0, 0];
    return (gradient) => {
      t += 1;
      m += (gradient - m) * (1 - BETA_1);
      v += (gradient * gradient - v) * (1 - BETA_2);
      const alpha = (rate * Math.sqrt(1 - cast(BETA_2) ** t)) / (1 - cast(BETA_1) ** t);
      return -(m * alpha) / (Math.sqrt(v) + EPSILON);
    };
  },
};

function moments(values) {
  const centre = mean(values);
  return { centre, variance: mean(values.map((value) => (value - centre) ** 2)) };
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A loss as a function of the weights. The points must not all have the same x. */
export class Problem {
  constructor({ points, loss, l2, scale }) {
    const raw = moments(points.map(([x]) => x));
    this.shift = scale ? raw.centre : 0;
    this.spread = scale ? Math.sqrt(raw.variance) : 1;
    this.x = points.map(([x]) => (x - this.shift) / this.spread);
    this.y = points.map(([, y]) => y);
    this.inputs = moments(this.x);
    this.kind = loss;
    this.l2 = cast(l2);
    this.ols = this.#ridge(0);
    this.lowest = loss === "mse" ? this.#ridge(this.l2) : this.#leastAbsolute();
  }

  /** The [slope, intercept] of these weights in the data's own units. */
  toLine([w, b]) {
    return [w / this.spread, b - (w * this.shift) / this.spread];
  }

  loss([w, b]) {
    const { value } = LOSSES[this.kind];
    let sum = 0;
    for (let i = 0; i < this.x.length; i++) sum += value(w * this.x[i] + b - this.y[i]);
    return sum / this.x.length + this.l2 * w * w;
  }

  gradient([w, b]) {
    const { slope } = LOSSES[this.kind];
    const pulls = this.x.map((x, i) => slope(w * x + b - this.y[i]));
    return [mean(pulls.map((pull, i) => pull * this.x[i])) + 2 * this.l2 * w, mean(pulls)];
  }

  /** The weights before any step, and after each one up to MAX_STEP. */
  descend({ optimizer, rate }) {
    const rules = [OPTIMIZERS[optimizer](rate), OPTIMIZERS[optimizer](rate)];
    const path = [[0, START_BIAS[this.kind]]];
    while (path.length <= MAX_STEP) {
      const weights = path.at(-1);
      path.push(this.gradient(weights).map((gradient, i) => weights[i] + rules[i](gradient)));
    }
    return path;
  }

  /** The rate above which the steps grow without end. Adam and MAE have none. */
  rateLimit({ optimizer }) {
    if (this.kind !== "mse" || optimizer === "adam") return Infinity;
    const { centre, variance } = this.inputs;
    const square = variance + centre ** 2 + this.l2;
    const curvature = square + 1 + Math.hypot(square - 1, 2 * centre); // the Hessian's largest
    return (2 * (optimizer === "momentum" ? 1 + MOMENTUM : 1)) / curvature;
  }

  #ridge(l2) {
    const { centre, variance } = this.inputs;
    const w = mean(this.x.map((x, i) => (x - centre) * this.y[i])) / (variance + l2);
    return [w, mean(this.y) - w * centre];
  }

  /** For any w the best b is the median residual, which leaves a convex search over w. */
  #leastAbsolute() {
    const withBias = (w) => [w, median(this.y.map((y, i) => y - w * this.x[i]))];
    let [low, high] = [-1e4, 1e4];
    while (high - low > 1e-9) {
      const third = (high - low) / 3;
      if (this.loss(withBias(low + third)) < this.loss(withBias(high - third))) high -= third;
      else low += third;
    }
    return withBias(low);
  }
}
