/* Puts values into words, with their marks and the reasons for those. */

/**
 * A value, or the reason why there is none. Below a coverage of 1, it is an estimate.
 * @typedef {{value: number | null, absent?: string | null, coverage?: number | null}} Value
 */

const SI_PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const LARGEST_PLAIN = 1e5;
const DASH = "\u2013";

/** @type {Record<string, string>} */
const ABSENCE_MEANINGS = {
  offline: "the CPU was offline",
  unsupported: "it cannot be measured there",
  denied: "percore lacks the rights",
  "not-counted": "it was not counted in this time, or would rest on too few samples",
  "not listed": "the table of this time does not have it",
  undefined: "the formula has no value, as with 0/0",
  shared: "it stands in another line or in Total",
};

/**
 * Returns four significant digits, as in 0.01235, 2.500, 31416 or 471.2 M.
 * @param {number} value
 */
function formatNumber(value) {
  const rounded = Number(value.toPrecision(4));
  const size = Math.abs(rounded);
  const thousands = Math.floor(Math.log10(size) / 3);

  if (size < LARGEST_PLAIN && (size >= 1000 || Number.isInteger(value))) return value.toFixed(0);
  if (size < 1e-4 || thousands >= SI_PREFIXES.length) return value.toExponential(3);
  if (size < LARGEST_PLAIN) return value.toPrecision(4);
  return `${(rounded / 1000 ** thousands).toPrecision(4)}\u00a0${SI_PREFIXES[thousands]}`;
}

/**
 * Returns a function that gives a column's numbers the same decimals, so that they line up.
 * @param {Array<number | null>} values
 * @returns {(value: number) => string}
 */
function columnFormat(values) {
  const largest = values.reduce((/** @type {number} */ a, b) => Math.max(a, Math.abs(b ?? 0)), 0);
  const areWhole = values.every((value) => value === null || Number.isInteger(value));
  const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(largest)), 0), 4);

  if (largest >= LARGEST_PLAIN || largest < 0.01) return formatNumber;
  return (value) => {
    const text = value.toFixed(areWhole && Number.isInteger(value) ? 0 : decimals);
    if (Math.abs(value) >= LARGEST_PLAIN) return formatNumber(value);
    // A small value would lose its digits to the decimals of a large one.
    return Math.abs(Number(text) - value) > Math.abs(value) / 20 ? value.toPrecision(2) : text;
  };
}

/** @param {Value} cell */
function isEstimate(cell) {
  return cell.value !== null && (cell.coverage ?? 1) < 1;
}

/**
 * Says why a value is absent or an estimate, or returns "".
 * @param {Value} cell
 */
function explain(cell) {
  if (cell.value === null) {
    return cell.absent ? `${cell.absent}: ${ABSENCE_MEANINGS[cell.absent] ?? ""}` : "no value";
  }
  const share = Math.max(Math.round(100 * (cell.coverage ?? 1)), 1);
  if (!isEstimate(cell)) return "";
  return share < 99 ? `an estimate: counted ${share} % of the time` : "an estimate";
}

/**
 * @param {Value} cell
 * @param {(value: number) => string} format
 */
function formatValue(cell, format = formatNumber) {
  return cell.value === null ? DASH : (isEstimate(cell) ? "~" : "") + format(cell.value);
}

/** @param {number} seconds */
function formatDuration(seconds) {
  const whole = Math.round(seconds);
  const [large, small, size] = whole >= 3600 ? ["h", "min", 60] : ["min", "s", 1];
  const count = Math.round(whole / size);

  if (seconds < 0.9995) return `${Number((1000 * seconds).toPrecision(3))} ms`;
  if (whole < 120) return `${Number(seconds.toPrecision(4))} s`;
  return `${Math.floor(count / 60)} ${large}${count % 60 ? ` ${count % 60} ${small}` : ""}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
