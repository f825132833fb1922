/* Puts the page together. page.html joins all scripts into one module, and this comes last. */

/** @param {Table} table */
function tableSection(table) {
  const title = table.by === "all" ? "All CPUs together" : `By ${foldName(table)}`;
  return section("table", title, valueTables(table));
}

/**
 * @param {Table[]} tables The first is the one that was asked for.
 * @returns {Child[]}
 */
function tableSections(tables) {
  const breakdowns = tables.filter((table) => table.keys);
  const panels = breakdowns.map((table) => ({
    name: capitalised(foldName(table)),
    build: () => tableSection(table),
  }));
  const byKey = panels.length > 0 && tabs("Breakdown", panels);
  const byCpus = tables.filter((table) => !table.keys).map(tableSection);

  return tables[0].keys ? [byKey, ...byCpus] : [...byCpus, byKey];
}

/**
 * Interrupts belong to no group, so each group shows them.
 * @param {Run} run
 * @param {string} group
 */
function drawGroup(run, group) {
  /** @param {{group: string, by: string}} part */
  const isShown = (part) => part.group === group || part.by === "irq";
  /** @param {Table} table */
  const isLast = (table) => Number(table.group !== group && table !== run.tables[0]);
  const tables = run.tables.filter(isShown).sort((a, b) => isLast(a) - isLast(b));
  const own = tables.filter((table) => table.group === group);
  const lead = own.find((table) => !table.keys) ?? own[0];
  const isLeading = (/** @type {Timeline} */ it) => Number(it.by === lead.by);
  const timelines = run.timelines.filter(isShown).sort((a, b) => isLeading(b) - isLeading(a));
  const whole = tables.filter((table) => table.type === "summary" || !timelines.length);
  const repeats = run.repeats.filter((table) => table.group === group);
  const tree = whole.includes(own[0]) && treeSection(own[0]);
  const help = lead.help?.split("\n").map((line) => html("span", {}, [`${line} `]));

  return html("article", {}, [
    html("h2", {}, [group, lead.summary && html("small", {}, [lead.summary])]),
    noteList([lead.missing && `${lead.missing}.`]),
    tree,
    ...(timelines.length
      ? new OverTime([lead, ...tables], timelines).draw()
      : [!tree && totalCards(lead)]),
    ...(whole.length ? tableSections(whole) : []),
    repeats.length > 1 && repeatSection(repeats),
    lead.help &&
      html("details", {}, [html("summary", {}, ["What the metrics mean"]), html("p", {}, help)]),
  ]);
}

/** @param {Table[]} repeats */
function repeatSection(repeats) {
  const names = repeats.map((_, index) => `${index + 1}`);
  return section("runs", "Each run", [runTable(repeats, names)]);
}

/** @param {Run} run */
function drawRun(run) {
  const grouped = run.tables.filter((table) => table.by !== "irq");
  const groups = [...new Set((grouped.length ? grouped : run.tables).map((table) => table.group))];
  const panels = groups.map((name) => ({ name, build: () => drawGroup(run, name) }));

  return [runHeading(run), findingSection(run.tables), tabs("Group", panels)];
}

/**
 * A log of several runs gets a table of their Totals, and shows one run at a time.
 * @param {Run[]} runs
 */
function drawRuns(runs) {
  const tables = runs.map((run) => run.tables[0]);
  const names = tables.map((table, index) => `${index + 1}${table.label && `: ${table.label}`}`);
  const shown = html("div", {}, drawRun(runs[0]));
  const { label } = chooser("Run", names, (index) => refill(shown, drawRun(runs[index])));

  return [
    html("div", { class: "controls" }, [label]),
    shown,
    section("runs", `All ${runs.length} runs`, [runTable(tables, names)]),
  ];
}

function drawPage() {
  const parts = readParts();
  const { runs, rest } = gatherRuns(parts);
  const pairs = parts.filter((part) => part.type === "comparison");
  const lists = parts.filter((part) => part.type === "list");
  const [header, ...others] = runs.length > 1 ? drawRuns(runs) : runs.flatMap(drawRun);
  const content = pairs.length
    ? [...drawComparison(pairs), ...lists.map((it) => listSection("Where they were measured", it))]
    : [header, ...lists.map((it) => listSection("Tasks", it)), ...others];

  document.body.append(html("main", {}, [...content, rest.length > 0 && repeatSection(rest)]));
}

drawPage();
addEventListener("beforeprint", unfoldTabs);
DARK_SCREEN.addEventListener("change", repaintHeatMaps);
