/* Turns percore's tables, so that each CPU or key has a line and each metric a column. */

const STATS = /** @type {const} */ (["total", "min", "max", "avg"]);
const STAT_TITLES = ["Total", "Min", "Max", "Avg"];

/** @typedef {{title: Cell, cell: (column: number) => Cell, foot?: Cell[]}} Field */

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Key | undefined} key */
function isRemainder(key) {
  return key?.kind === "other" || key?.kind === "idle";
}

/**
 * @param {number | null | undefined} value
 * @param {number} decimals
 * @returns {Cell}
 */
function fixedCell(value, decimals) {
  return { content: value?.toFixed(decimals) ?? DASH, order: value };
}

/**
 * @param {Table} table
 * @returns {Field}
 */
function nameField(table) {
  /** @param {number} column */
  const cell = (column) => {
    const key = table.keys?.[column];
    const name = columnTitle(table, column);
    const details = [key?.signature ?? name, key?.kind === "thread" && key.command, key?.cgroup];
    return textCell(name, [...new Set(details)].filter(Boolean).join(", "));
  };
  const titles = [...STAT_TITLES, "Spread [%]"];

  return {
    title: textCell(table.by === "all" ? "CPUs" : capitalised(foldName(table))),
    cell,
    foot: titles.map((title) => textCell(title)),
  };
}

/**
 * @param {Key[]} keys
 * @returns {Field[]}
 */
function functionFields(keys) {
  /** @param {number} column */
  const file = (column) => textCell(keys[column].file?.split("/").pop() ?? "", keys[column].file);
  /** @param {number} column */
  const share = (column) => ({
    ...fixedCell(keys[column].share, 1),
    bar: (keys[column].share ?? 0) / 100,
  });

  return [
    { title: textCell("File"), cell: file },
    { title: { content: "Share [%]" }, cell: share },
    { title: { content: "\u00b1" }, cell: (column) => fixedCell(keys[column].margin, 1) },
  ];
}

/**
 * Returns the fields that tell where a column counted.
 * @param {Table} table
 * @returns {Field[]}
 */
function placeFields({ by, keys, places }) {
  /** @param {number} column */
  const cell = (column) => {
    const { cpus, main_cpu, main_share = 1 } = places[column];
    const most = main_share < 1 ? `; ${(100 * main_share).toFixed(0)} % on CPU ${main_cpu}` : "";
    return { ...textCell(cpus, cpus + most), kind: "text cpus" };
  };
  /** @param {number} column */
  const mainCpu = (column) => {
    const { main_cpu, main_share = 0 } = places[column];
    const text = `${(100 * main_share).toFixed(0)} % on CPU ${main_cpu}`;
    return { content: main_cpu !== undefined && text, order: main_share };
  };

  if (keys && by === "function") return functionFields(keys);
  if (by === "cpu" || !places.some((place) => place.cpus)) return [];
  const fields = [{ title: textCell("CPUs"), cell }];
  return by === "irq" ? [...fields, { title: { content: "Most" }, cell: mainCpu }] : fields;
}

/**
 * @param {Table} table
 * @param {Row} row
 * @returns {Field}
 */
function rowField(table, row) {
  const format = columnFormat(row.values);
  const largest = Math.max(Math.abs(row.min ?? 0), Math.abs(row.max ?? 0));
  const stats = STATS.map((stat, index) => {
    const absent = stat === "total" ? row.total_absent : null;
    return valueCell({ value: row[stat], absent, coverage: row.stat_coverage[index] }, format);
  });
  /** @param {number} column */
  const cell = (column) => {
    const made = valueCell(valueAt(row, column), format);
    const hasBar = table.columns.length > 1 && !isRemainder(table.keys?.[column]);
    return {
      ...made,
      hint: made.hint + (row.samples ? `, ${counted(row.samples[column], "sample")}` : ""),
      bar: hasBar ? Math.abs(row.values[column] ?? 0) / largest : 0,
      kind: row.flagged?.[column] ? "flagged" : made.kind,
    };
  };

  return {
    title: { content: `${titleOf(row)}\u00a0${row.marks}`.trim(), hint: row.meaning ?? undefined },
    cell,
    foot: [...stats, fixedCell(typeof row.spread === "number" ? 100 * row.spread : null, 2)],
  };
}

/**
 * A CPU whose values all stand in other lines, as for a package's bandwidth, gets no line.
 * @param {Table} table
 * @param {"metrics" | "events"} kind
 */
function valueTable(table, kind) {
  const rows = table[kind].filter(hasValue);
  const isTotalOnly = (/** @type {Row} */ row) =>
    !!table.keys && row.avg === null && row.values.every((it) => it === null);
  const shown = rows.filter((row) => !isTotalOnly(row));
  const fields = [
    nameField(table),
    ...placeFields(table),
    ...shown.map((it) => rowField(table, it)),
  ];
  /** @param {boolean} ofRemainder */
  const lines = (ofRemainder) =>
    [...table.columns.keys()]
      .filter((column) => isRemainder(table.keys?.[column]) === ofRemainder)
      .filter((column) => shown.some((row) => row.absent[column] !== "shared"))
      .map((column) => fields.map((field) => field.cell(column)));
  const foot = [...STAT_TITLES.keys(), ...(table.runs === 1 ? [] : [STAT_TITLES.length])]
    .filter((stat) => table.columns.length > 1 || stat === 0 || stat === STAT_TITLES.length)
    .map((stat) => fields.map((field) => field.foot?.[stat] ?? { content: "" }));
  const totals = rows
    .filter(isTotalOnly)
    .map((it) => `${cardTitle(it)} ${formatValue(totalOf(it))}`);
  const sheet = {
    label: `${capitalised(kind)} of ${table.group} by ${table.by}`,
    titles: fields.map((field) => field.title),
    lines: lines(false),
    last: lines(true),
    foot,
  };

  return [
    shown.length > 0 && sortableTable(sheet),
    noteList([
      table.share_of && `Share: of ${table.share_of}, without idle; \u00b1 gives its 95 % interval`,
      table.by === "region" &&
        !table.region &&
        "Total: the whole command, since regions may overlap",
      totals.length > 0 && `Only in Total: ${totals.join(", ")}`,
      ...table.footnotes[kind],
    ]),
  ];
}

/**
 * Draws a table's metrics. Its events are folded away, unless they are all it has or another tool's.
 * @param {Table} table
 */
function valueTables(table) {
  const hasEvents = table.events.some(hasValue) && table.by !== "irq";
  const isOpen = !table.metrics.some(hasValue) || table.tool;
  const events = html("details", { open: isOpen ? "" : undefined }, [
    html("summary", {}, ["Events"]),
  ]);
  const build = () => fill(events, {}, valueTable(table, "events"));

  if (isOpen) build();
  else events.addEventListener("toggle", build, { once: true });
  return [...valueTable(table, "metrics"), hasEvents && events];
}

/**
 * Lists the Totals of several runs.
 * @param {Table[]} tables One for each run
 * @param {string[]} names
 */
function runTable(tables, names) {
  const byTitle = tables.map((table) => {
    const rows = [...table.metrics, ...(table.tool || !table.metrics.length ? table.events : [])];
    return new Map(rows.filter((it) => it.total !== null).map((it) => [titleOf(it), totalOf(it)]));
  });
  const titles = [...new Set(byTitle.flatMap((it) => [...it.keys()]))];
  const columns = [
    tables.map((table) => ({ value: table.seconds })),
    ...titles.map((title) => byTitle.map((it) => it.get(title) ?? { value: null })),
  ].map((cells) => {
    const values = cells.map((cell) => cell.value);
    const [format, largest] = [columnFormat(values), rangeOf(values).high];
    return cells.map((cell) => ({ ...valueCell(cell, format), bar: (cell.value ?? 0) / largest }));
  });

  return sortableTable({
    label: "Runs",
    titles: [textCell("Run"), ...["Elapsed [s]", ...titles].map((content) => ({ content }))],
    lines: names.map((name, run) => [textCell(name), ...columns.map((cells) => cells[run])]),
  });
}

/**
 * @param {string} title
 * @param {List} list
 */
function listSection(title, { lines: [titles, ...lines] }) {
  /** @param {string} text */
  const isNumber = (text) => text !== "" && Number.isFinite(Number(text));
  const areNumbers = titles.map((_, i) => lines.every((it) => !it[i] || isNumber(it[i])));
  /** @type {(text: string, column: number) => Cell} */
  const cell = (text, column) =>
    areNumbers[column]
      ? { content: text || DASH, order: text ? Number(text) : null }
      : textCell(text);

  const table = sortableTable({
    label: title,
    titles: titles.map((content, i) => ({ content, kind: areNumbers[i] ? undefined : "text" })),
    lines: lines.map((texts) => texts.map(cell)),
  });
  return section("list", title, [table]);
}
