/*
 * Reads the parts: the pieces of JSON that follow the script, which src/report/html writes. A table
 * or comparison has the keys of percore's JSON format, and some more that only this page uses.
 */

/**
 * @typedef {object} Row An event or a metric
 * @property {string} name
 * @property {string} [unit] Only if the name lacks it
 * @property {string} domain
 * @property {Array<number | null>} values
 * @property {Array<string | null>} absent
 * @property {Array<number | null>} coverage
 * @property {number[]} [samples]
 * @property {number | null} total
 * @property {number | null} min
 * @property {number | null} max
 * @property {number | null} avg
 * @property {string} [total_absent]
 * @property {number} [total_coverage]
 * @property {Array<number | null>} stat_coverage Of total, min, max and avg
 * @property {number | null} [spread]
 * @property {string} marks Those of its footnotes
 * @property {string | null} [meaning]
 * @property {string | null} [parent]
 * @property {boolean[]} [flagged]
 * @property {string} [threshold]
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} text
 * @property {number | null} [from]
 * @property {number} to
 * @property {number} seconds
 * @property {number} episodes
 * @property {number} longest_from
 * @property {number} longest_to
 */

/**
 * @typedef {object} Key
 * @property {string} kind
 * @property {string} [command]
 * @property {string} [cgroup]
 * @property {string} [file]
 * @property {string} [signature]
 * @property {number | null} [share] In percent, and so is its margin
 * @property {number | null} [margin]
 */

/**
 * @typedef {object} Table One of type "run" has only Totals.
 * @property {"summary" | "interval" | "run"} type
 * @property {string} group
 * @property {string} by
 * @property {string} label
 * @property {string | null} host
 * @property {number | null} rank
 * @property {number | null} start
 * @property {string[] | null} command
 * @property {number | null} runs
 * @property {string} [tool]
 * @property {number | null} time
 * @property {number | null} seconds
 * @property {number | null} [seconds_spread]
 * @property {string | null} scope
 * @property {string | null} mode
 * @property {string} target
 * @property {string} [region]
 * @property {number[]} [pinned]
 * @property {string[]} columns
 * @property {Key[]} [keys]
 * @property {Row[]} events
 * @property {Row[]} metrics
 * @property {Finding[]} findings
 * @property {Array<{cpus: string, core_type: string, main_cpu?: number, main_share?: number}>} places
 * @property {string} cpus As ranges, or ""
 * @property {string} cpu_name
 * @property {boolean} is_by_cpu
 * @property {string | null} summary The group's, and so is the help
 * @property {string | null} help
 * @property {string | null} missing What the group cannot measure, and why
 * @property {{events: string[], metrics: string[]}} footnotes
 * @property {string} [share_of]
 * @property {string} [clock] The window as times of day
 * @property {number} [utc_offset_s]
 */

/**
 * @typedef {object} Timeline
 * @property {"timeline"} type
 * @property {string} group
 * @property {string} by
 * @property {string[]} names Of the rows
 * @property {string[]} columns
 * @property {string[]} absences
 * @property {Array<[number, number, number]>} buckets From, to, and the number of intervals
 * @property {Array<Array<string | number>>} rows Each has its Total and then its columns; see packed.js.
 * @property {boolean} is_joined Whether some bucket has several intervals
 * @property {boolean} lacks_counts Then such a bucket has only its highest and lowest interval.
 * @property {boolean} lacks_columns
 */

/**
 * @typedef {object} Change
 * @property {string} name
 * @property {string} kind
 * @property {string} [unit]
 * @property {number | null} base
 * @property {number | null} value
 * @property {number | null} change A fraction, and so are low and high
 * @property {number | null} low
 * @property {number | null} high
 * @property {string} verdict
 * @property {number | null} base_coverage
 * @property {number | null} coverage
 */

/**
 * @typedef {object} Comparison
 * @property {"comparison"} type
 * @property {string} base
 * @property {string} label
 * @property {number | null} base_runs
 * @property {number | null} runs
 * @property {number | null} base_start
 * @property {number | null} start
 * @property {string | null} scope
 * @property {string | null} mode
 * @property {Change[]} rows
 * @property {Change[]} steps
 */

/** @typedef {{type: "list", lines: string[][]}} List The first line has the titles. */
/** @typedef {Table | Timeline | Comparison | List} Part */

/**
 * @typedef {object} Run All parts of one measurement
 * @property {Table[]} tables At least one
 * @property {Table[]} repeats The single runs, if the tables have their means
 * @property {Timeline[]} timelines
 */

/** @returns {Part[]} */
function readParts() {
  const scripts = document.querySelectorAll("script[type='application/json']");
  return Array.from(scripts, (script) => JSON.parse(script.textContent ?? ""));
}

/**
 * @param {Run} run
 * @param {Table} table
 */
function belongsTo(run, table) {
  const first = run.tables[0];
  const isRepeated = run.tables.some((it) => it.group === table.group && it.by === table.by);

  return (
    first.label === table.label &&
    first.host === table.host &&
    first.start === table.start &&
    (table.type === "interval" ? !run.timelines.length : !isRepeated)
  );
}

/**
 * Sorts tables and timelines into runs. Single runs that no means follow are returned as `rest`.
 * @param {Part[]} parts
 */
function gatherRuns(parts) {
  /** @type {Run[]} */
  const runs = [];
  /** @type {Table[]} */
  let rest = [];

  for (const part of parts) {
    const run = runs.at(-1);
    if (part.type === "timeline") {
      run?.timelines.push(part);
    } else if (part.type === "run") {
      rest.push(part);
    } else if (part.type === "summary" || part.type === "interval") {
      if (run && !rest.length && belongsTo(run, part)) run.tables.push(part);
      else runs.push({ tables: [part], repeats: rest, timelines: [] });
      rest = [];
    }
  }
  return { runs, rest };
}

/** @param {{name: string, unit?: string}} row */
function titleOf(row) {
  return row.unit ? `${row.name} [${row.unit}]` : row.name;
}

/** @param {Row} row */
function hasValue(row) {
  return row.total !== null || row.avg !== null;
}

/**
 * @param {Row} row
 * @param {number} column
 * @returns {Value}
 */
function valueAt(row, column) {
  return { value: row.values[column], absent: row.absent[column], coverage: row.coverage[column] };
}

/**
 * @param {Row} row
 * @returns {Value}
 */
function totalOf(row) {
  return { value: row.total, absent: row.total_absent, coverage: row.total_coverage };
}

/**
 * Returns a column's name for people, such as "CPU 5 (E)".
 * @param {Table} table
 * @param {number} column
 */
function columnTitle(table, column) {
  const type = table.by === "type" ? "" : table.places[column].core_type;
  return (table.is_by_cpu ? "CPU " : "") + table.columns[column] + (type && ` (${type})`);
}

/**
 * Returns what a column is, for a heading.
 * @param {{by: string}} table
 */
function foldName(table) {
  return { cpu: "CPU", irq: "interrupt", type: "core type" }[table.by] ?? table.by;
}
