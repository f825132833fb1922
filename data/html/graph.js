/* Draws a value over time as steps, since each value holds for a whole bucket. */

const GRAPH_WIDTH = 1000;
const GRAPH_HEIGHT = 100;

/**
 * `from` and `to` are shares of the width. The band reaches from `low` to `high`.
 * @typedef {{from: number, to: number, cell: Value, low: number | null, high: number | null}} Step
 */

/**
 * @param {Series} series
 * @param {TimeAxis} axis
 * @returns {Step[]}
 */
function stepsOf(series, axis) {
  return series.timeline.buckets.map(([fromS, toS], bucket) => ({
    from: axis.share(fromS),
    to: axis.share(toS),
    cell: series.at(bucket, WHOLE),
    low: series.at(bucket, LOWEST).value,
    high: series.at(bucket, HIGHEST).value,
  }));
}

/**
 * Returns a range that holds 0 and all values, so that noise does not look like change.
 * @param {Array<number | null>} values
 */
function rangeOf(values) {
  const range = { low: 0, high: 0 };
  for (const value of values) {
    range.low = Math.min(range.low, value ?? 0);
    range.high = Math.max(range.high, value ?? 0);
  }
  return range;
}

/**
 * An absent value leaves a gap, and an estimate is dotted.
 * @param {Step[]} steps
 */
function drawSteps(steps) {
  const range = rangeOf(steps.flatMap((step) => [step.cell.value, step.low, step.high]));
  /** @param {number} share */
  const x = (share) => (GRAPH_WIDTH * share).toFixed(1);
  /** @param {number} value */
  const y = (value) =>
    (GRAPH_HEIGHT * (1 - (value - range.low) / (range.high - range.low || 1))).toFixed(1);
  const paths = { area: "", band: "", exact: "", estimate: "" };

  steps.forEach(({ from, to, cell, low, high }, index) => {
    const before = steps[index - 1]?.cell;
    if (low !== null && high !== null && low < high) {
      paths.band += `M${x(from)} ${y(low)}V${y(high)}H${x(to)}V${y(low)}Z`;
    }
    if (cell.value === null) return;
    const isJoined = before && before.value !== null && isEstimate(before) === isEstimate(cell);
    const start = isJoined ? "" : `M${x(from)} ${y(before?.value ?? cell.value)}`;
    paths[isEstimate(cell) ? "estimate" : "exact"] += `${start}V${y(cell.value)}H${x(to)}`;
    paths.area += `M${x(from)} ${y(0)}V${y(cell.value)}H${x(to)}V${y(0)}Z`;
  });

  const shapes = Object.entries(paths).map(([kind, d]) => d && svg("path", { class: kind, d }));
  const frame = {
    class: "graph",
    viewBox: `0 0 ${GRAPH_WIDTH} ${GRAPH_HEIGHT}`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  };
  return { range, graph: svg("svg", frame, shapes) };
}

/**
 * Draws steps beside their name and the ends of their scale.
 * @param {string} name
 * @param {Step[]} steps
 * @param {Child} marker
 */
function labelledGraph(name, steps, marker) {
  const { range, graph } = drawSteps(steps);
  const labels = [range.high, range.low].map((value, index) =>
    html("span", { style: `top:${percent(index)}` }, [formatNumber(value)]),
  );
  return besideLabels(
    [...labels, html("span", {}, [name])],
    html("div", { class: "plot line" }, [graph, marker]),
  );
}

/**
 * Makes the content of a card: a name, its value, and perhaps a small graph.
 * @param {string} name
 * @param {Value} cell
 * @param {Step[] | undefined} steps
 */
function cardContent(name, cell, steps) {
  const drawn = steps && drawSteps(steps);
  return [
    html("span", { class: "name", title: name }, [name]),
    html("strong", { title: explain(cell) || undefined }, [formatValue(cell)]),
    drawn &&
      html("small", { title: "The top of the graph" }, [`up to ${formatNumber(drawn.range.high)}`]),
    drawn?.graph,
  ];
}
