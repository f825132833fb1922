/* Shows a comparison: each input against the first, with the noise of each change. */

const MOST_PAIRED_INPUTS = 3;
const CHANGE_TITLES = ["Base", "Value", "Change [%]", "95 % interval"];

/** @param {number} fraction */
function signedPercent(fraction) {
  return `${fraction >= 0 ? "+" : ""}${(100 * fraction).toFixed(2)}`;
}

/** @param {Change} change */
function hasBothSides(change) {
  return change.base !== null && change.value !== null;
}

/**
 * Returns the fraction at the ends of the plots. One huge change must not flatten the others.
 * @param {Change[]} changes
 */
function reachOf(changes) {
  const { low, high } = rangeOf(changes.flatMap((it) => [it.change, it.low, it.high]));
  return Math.min(roundStep(Math.max(-low, high, 0.01)), 1);
}

/**
 * Draws a change as a dot, and its interval as a line. Beyond the plot, the dot becomes an arrow.
 * @param {Change} change
 * @param {number} reach
 */
function changePlot({ change, low, high }, reach) {
  /** @param {number} fraction */
  const x = (fraction) => 0.5 + Math.min(Math.max(fraction / reach, -1), 1) / 2;
  const span =
    low !== null && high !== null && `left:${percent(x(low))};right:${percent(1 - x(high))}`;
  const shape = Math.abs(change ?? 0) > reach ? "dot beyond" : "dot";

  return html("span", { class: "change" }, [
    span && html("i", { class: "interval", style: span }),
    change !== null && html("i", { class: shape, style: `left:${percent(x(change))}` }),
  ]);
}

/**
 * @param {Change} row
 * @returns {Cell}
 */
function changeCell(row) {
  const { change, low, high } = row;
  const isRough = Math.min(row.coverage ?? 1, row.base_coverage ?? 1) < 1;
  const range =
    low !== null && high !== null && `${signedPercent(low)} to ${signedPercent(high)} %`;

  if (change === null) return { content: hasBothSides(row) && row.value ? "from 0" : DASH };
  return {
    content: (isRough ? "~" : "") + signedPercent(change),
    order: change,
    hint: [row.value, range, row.verdict].filter((it) => it !== false).join(", "),
    kind: row.verdict,
  };
}

/**
 * @param {Change} row
 * @param {number} reach
 * @returns {Cell[]}
 */
function changeCells(row, reach) {
  const { low, high, verdict } = row;
  const range = low !== null && high !== null && `${signedPercent(low)} to ${signedPercent(high)}`;

  return [
    valueCell({ value: row.base, coverage: row.base_coverage }),
    valueCell({ value: row.value, coverage: row.coverage }),
    changeCell(row),
    { content: range || DASH, order: low },
    { content: verdict, order: verdict, kind: `text ${verdict}` },
    { content: changePlot(row, reach), order: row.change && Math.abs(row.change), kind: verdict },
  ];
}

/**
 * @param {string} label
 * @param {string[]} leading The titles of the cells that name a change
 * @param {Array<{names: string[], row: Change}>} lines
 */
function changeTable(label, leading, lines) {
  const reach = reachOf(lines.map((line) => line.row));
  const ends = `${Number((100 * reach).toPrecision(2))} %`;

  return sortableTable({
    label,
    titles: [
      ...leading.map((title) => textCell(title)),
      ...CHANGE_TITLES.map((content) => ({ content })),
      textCell("Verdict"),
      { content: `-${ends} to +${ends}`, kind: "centred" },
    ],
    lines: lines.map(({ names, row }) => [
      ...names.map((name) => textCell(name)),
      ...changeCells(row, reach),
    ]),
  });
}

/** @param {Change[]} rows */
function changeNotes(rows) {
  const compared = rows.filter(hasBothSides);
  const lone = rows.filter((it) => !hasBothSides(it) && (it.base ?? it.value) !== null);
  const loneNames = [...new Set(lone.map((it) => it.name))].join(", ");

  return noteList([
    "A change is higher or lower if its 95 % interval does not hold 0, and else noise.",
    compared.some((it) => it.verdict === "unknown") &&
      "Noise is unknown for a single run, and where a file does not give the spread.",
    compared.some((it) => Math.min(it.coverage ?? 1, it.base_coverage ?? 1) < 1) &&
      "~ Estimated. Pointing at a value tells why.",
    loneNames && `Left out where only one side has a Total: ${loneNames}`,
  ]);
}

/** @param {Comparison} pair */
function pairSection(pair) {
  const title = `${pair.label} against ${pair.base}`;
  const rows = ["metric", "event"].flatMap((kind) => pair.rows.filter((it) => it.kind === kind));
  const lines = rows.filter(hasBothSides).map((row) => ({ names: [titleOf(row)], row }));

  return section("pair", title, [
    changeTable(title, ["Metric or event"], lines),
    changeNotes(rows),
  ]);
}

/**
 * Makes a card with a row's value in the last input, and a graph over all of them.
 * @param {Comparison[]} pairs
 * @param {number} index
 */
function seriesCard(pairs, index) {
  const first = pairs[0].rows[index];
  const cells = [
    { value: first.base, coverage: first.base_coverage },
    ...pairs.map((it) => it.rows[index]),
  ];
  const steps = cells.map((cell, i) => {
    return { from: i / cells.length, to: (i + 1) / cells.length, cell, low: null, high: null };
  });
  return html(
    "div",
    { class: "card" },
    cardContent(titleOf(first), cells[cells.length - 1], steps),
  );
}

/** @param {Comparison[]} pairs */
function seriesSections(pairs) {
  const [{ base, base_runs, rows }] = pairs;
  const shown = [...rows.keys()].filter((i) => pairs.some((pair) => hasBothSides(pair.rows[i])));
  const bases = shown.map((i) =>
    valueCell({ value: rows[i].base, coverage: rows[i].base_coverage }),
  );
  const cards = shown.map((index) => seriesCard(pairs, index));
  const table = sortableTable({
    label: "Changes",
    titles: [
      textCell("Input"),
      { content: "Runs" },
      ...shown.map((i) => ({ content: titleOf(rows[i]) })),
    ],
    lines: pairs.map((pair) => [
      textCell(pair.label),
      fixedCell(pair.runs, 0),
      ...shown.map((index) => changeCell(pair.rows[index])),
    ]),
    foot: [[textCell(base), fixedCell(base_runs, 0), ...bases]],
  });

  return [
    section("totals", "From the first input to the last", [html("div", { class: "cards" }, cards)]),
    section("series", `Changes from ${base} in %`, [
      table,
      changeNotes(pairs.flatMap((pair) => pair.rows)),
    ]),
  ];
}

/** @param {Comparison[]} pairs */
function stepSection(pairs) {
  const lines = pairs.flatMap((pair, index) =>
    pair.steps.map((row) => {
      const from = pairs[index - 1]?.label ?? pair.base;
      const unit = pair.rows.find((it) => it.name === row.name && it.kind === row.kind)?.unit;
      return { names: [titleOf({ name: row.name, unit }), from, pair.label], row };
    }),
  );
  const title = "The largest steps from one input to the next";

  lines.sort((a, b) => Math.abs(b.row.change ?? 0) - Math.abs(a.row.change ?? 0));
  return (
    lines.length > 0 &&
    section("steps", title, [changeTable(title, ["Metric or event", "From", "To"], lines)])
  );
}

/** @param {Comparison[]} pairs */
function drawComparison(pairs) {
  const [first] = pairs;
  const isSeries = pairs.length >= MOST_PAIRED_INPUTS;
  /** @type {(label: string, runs: number | null, startS: number | null) => string} */
  const describe = (label, runs, startS) =>
    `${label} (${[describeRuns(runs), formatStart(startS)].filter(Boolean).join(", ")})`;
  /** @type {Array<[string, string]>} */
  const others = (isSeries ? pairs.slice(-1) : pairs).map((pair) => [
    isSeries ? "Last input" : "Compared",
    describe(pair.label, pair.runs, pair.start),
  ]);

  return [
    heading(`Comparison of ${pairs.length + 1} inputs`, [
      ["Base", describe(first.base, first.base_runs, first.base_start)],
      ...others,
      ["Scope", first.scope],
      ["Mode", MODE_TITLES[first.mode ?? ""]],
    ]),
    ...(isSeries ? seriesSections(pairs) : pairs.map(pairSection)),
    stepSection(pairs),
  ];
}
