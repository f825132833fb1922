/* Says what was measured and where, and what percore found. */

const LONGEST_TITLE_COMMAND = 40;
const MERGED_FOLDS = ["host", "rank"];

/** @type {Record<string, string>} */
const MODE_TITLES = { all: "user and kernel", user: "user only", kernel: "kernel only" };

/**
 * Quotes words as a shell would need them.
 * @param {string[]} words
 */
function commandLine(words) {
  const quoted = words.map((it) =>
    /^[\w@%+=:,./-]+$/.test(it) ? it : `'${it.replaceAll("'", "'\\''")}'`,
  );
  return quoted.join(" ");
}

/** @param {number | null} startS Since 1970 */
function formatStart(startS) {
  const date = new Date(1000 * (startS || NaN));
  return isNaN(date.getTime()) ? "" : date.toISOString().replace("T", " ").replace(/\..*/, " UTC");
}

/** @param {number | null} runs */
function describeRuns(runs) {
  return runs === null ? "several runs" : counted(runs, "run");
}

/** @param {Table} table */
function describeWindow({ time, seconds, runs, seconds_spread }) {
  const means = runs === 1 ? "" : `mean of ${describeRuns(runs)}`;
  if (time === null || seconds === null) return means;

  const spread = seconds_spread ? ` \u00b1 ${(100 * seconds_spread).toFixed(2)} %` : "";
  const fromS = time - seconds;
  const part = fromS > 1e-6 && `from ${fromS.toFixed(3)} s to ${time.toFixed(3)} s`;
  return [formatDuration(seconds) + spread, part, means].filter(Boolean).join(", ");
}

/**
 * Makes the page's heading, and names the browser's tab. A fact without a text is left out.
 * @param {string} title
 * @param {Array<[string, string | null | undefined | false]>} facts
 */
function heading(title, facts) {
  const items = facts.map(
    ([name, text]) => text && html("div", {}, [html("dt", {}, [name]), html("dd", {}, [text])]),
  );

  document.title = printable(`${title} ${DASH} percore`);
  return html("header", {}, [
    html("p", { class: "brand" }, ["percore report"]),
    html("h1", {}, [title]),
    html("dl", { class: "facts" }, items),
  ]);
}

/**
 * Returns a title such as "./app -n 4 on node7". A long command gives only its program.
 * @param {Table} table
 */
function runTitle({ command, label, host, tool, group, by }) {
  const line = commandLine(command ?? []);
  const program = line.length > LONGEST_TITLE_COMMAND ? command?.[0].split("/").pop() : line;
  const title = [label || program, host].filter(Boolean).join(" on ") || tool || group;

  return MERGED_FOLDS.includes(by) ? `${title}, by ${by}` : title;
}

/** @param {Run} run */
function runHeading({ tables: [table], timelines }) {
  const isPart = table.type === "interval" && timelines.length > 0;
  const hasClock = table.runs === 1 && !MERGED_FOLDS.includes(table.by) && !isPart && table.clock;

  return heading(runTitle(table), [
    ["Host", table.host],
    ["Processor", table.cpu_name],
    ["Measured CPUs", table.cpus],
    ["Command", commandLine(table.command ?? [])],
    ["Pinned to", table.pinned?.join(",")],
    ["MPI rank", table.rank?.toString()],
    ["Scope", table.scope && `${table.scope} (${table.target})`],
    ["Region", table.region],
    ["Mode", MODE_TITLES[table.mode ?? ""]],
    ["Window", !isPart && describeWindow(table)],
    hasClock ? ["Time of day", table.clock] : ["Started", formatStart(table.start)],
    ["Source", table.tool],
  ]);
}

/**
 * @param {Finding} finding
 * @param {Table} table
 */
function describeEpisodes(finding, table) {
  const { from, to, seconds, episodes, longest_from, longest_to } = finding;
  const axis = new TimeAxis(table, (table.time ?? 0) - (table.seconds ?? 0), table.time ?? 0);

  if (typeof from !== "number") return "";
  if (table.type === "interval") return `It first held from ${axis.describe(from, to)}.`;
  if (episodes === 1) return `It held from ${axis.describe(from, to)}.`;
  return (
    `It held for ${formatDuration(seconds)} in ${episodes} episodes, ` +
    `the longest from ${axis.describe(longest_from, longest_to)}.`
  );
}

/**
 * The tables of several groups repeat their findings. Another tool's log has too little for most
 * rules, so the page does not claim that it has none.
 * @param {Table[]} tables
 */
function findingSection(tables) {
  /** @type {Map<string, Element>} */
  const items = new Map();

  for (const table of tables) {
    for (const finding of table.findings.filter((it) => !items.has(it.text))) {
      const parts = [
        html("span", { class: "kind" }, [finding.kind]),
        html("p", {}, [finding.text]),
        html("small", {}, [describeEpisodes(finding, table)]),
      ];
      items.set(finding.text, html("li", {}, parts));
    }
  }
  if (!items.size && tables[0].tool) return null;
  return section("findings", "Findings", [
    items.size ? html("ul", {}, [...items.values()]) : html("p", { class: "none" }, ["None."]),
  ]);
}
