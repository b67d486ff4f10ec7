// Contours of a convex loss. A ray from its lowest point crosses each contour exactly once.

const [LEVELS, RAYS, HALVINGS] = [11, 120, 16];

/** Closed rings of [w, b], outermost first. The outermost holds all of `corners`. */
export function contours(problem, corners) {
  const floor = problem.loss(problem.lowest);
  const rise = Math.max(...corners.map((corner) => problem.loss(corner))) - floor;
  const shrink = problem.kind === "mse" ? 0.4 : 0.6;
  const rings = Array.from({ length: LEVELS }, () => []);
  for (let ray = 0; ray < RAYS; ray++) {
    const along = rayFromLowest(problem, (2 * Math.PI * ray) / RAYS);
    let far = 1;
    while (problem.loss(along(far)) < floor + rise) far *= 2;
    rings.forEach((ring, level) => {
      let near = 0;
      for (let i = 0; i < HALVINGS; i++) {
        const middle = (near + far) / 2;
        if (problem.loss(along(middle)) < floor + rise * shrink ** level) near = middle;
        else far = middle;
      }
      ring.push(along(far));
    });
  }
  return rings;
}

/** Rays are evenly spaced as if the bowl were round, so that a narrow valley keeps its tips. */
function rayFromLowest({ lowest: [w, b], inputs, l2 }, angle) {
  const dw = Math.cos(angle) / Math.sqrt(inputs.variance + l2);
  const db = Math.sin(angle) - dw * inputs.centre;
  return (distance) => [w + distance * dw, b + distance * db];
}
