/* Shows a group's Totals as cards, and the chosen one as heat maps over time. */

const BUCKET_VALUE_NAMES = ["Whole bucket", "Highest interval", "Lowest interval"];

/**
 * @param {Table} table
 * @param {Timeline} [timeline]
 */
function cardRows(table, timeline) {
  const metrics = table.metrics.filter(hasValue);
  const events = table.events.filter(hasValue);
  return [
    ...metrics,
    ...events.filter((it) => !metrics.length || timeline?.names.includes(it.name)),
  ];
}

/** @param {Row} row */
function cardTitle(row) {
  return titleOf(row) + (row.marks.includes("*") ? " *" : "");
}

/** @param {Table} table */
function totalCards(table) {
  const cards = cardRows(table).map((row) =>
    html("div", { class: "card" }, cardContent(cardTitle(row), totalOf(row), undefined)),
  );
  return cards.length > 0 && section("totals", "Totals", [html("div", { class: "cards" }, cards)]);
}

/**
 * @param {Timeline} timeline
 * @param {Table} table
 * @param {TimeAxis} axis
 */
function describeBuckets(timeline, table, axis) {
  const lengthsS = timeline.buckets.map(([fromS, toS]) => toS - fromS).sort((a, b) => a - b);
  const usualS = lengthsS[Math.floor(lengthsS.length / 2)];
  const length = axis.isTimeless ? counted(usualS, "interval") : formatDuration(usualS);
  const missedS =
    table.type === "summary" ? axis.fromS - ((table.time ?? 0) - (table.seconds ?? 0)) : 0;

  return [
    timeline.is_joined
      ? `Intervals are joined into buckets of ${length}. A graph's line is the value of each ` +
        "whole bucket, and its band reaches from the lowest interval to the highest. " +
        "In a recording, --from and --to show a part in more detail."
      : `Each step is ${length}.`,
    missedS > usualS &&
      `The first ${formatDuration(missedS)} were no longer in memory. The tables include them.`,
    timeline.lacks_counts &&
      timeline.is_joined &&
      "The tables of single intervals do not give the value of a whole bucket.",
    timeline.lacks_columns && `Only the first ${timeline.columns.length} that appeared are shown.`,
  ];
}

/**
 * @param {Timeline} timeline
 * @param {Row} row
 * @param {number} which
 */
function mapTitle(timeline, row, which) {
  const isShared = timeline.by === "cpu" && ["core", "cache", "package"].includes(row.domain);
  const clauses = [
    cardTitle(row) + (timeline.by === "all" ? "" : ` by ${foldName(timeline)}`),
    isShared && `each line is a whole ${row.domain}`,
    which !== WHOLE && `${BUCKET_VALUE_NAMES[which].toLowerCase()} of each bucket`,
  ];
  return clauses.filter(Boolean).join("; ");
}

/**
 * Returns a function that names a timeline's column as the table with the same columns does.
 * @param {Timeline} timeline
 * @param {Table | undefined} table
 * @returns {(column: number) => string}
 */
function lineNamer(timeline, table) {
  const titles = new Map(table?.columns.map((name, i) => [name, columnTitle(table, i)]));
  return (column) => titles.get(timeline.columns[column]) ?? timeline.columns[column] ?? "Total";
}

class OverTime {
  /**
   * @param {Table[]} tables Those of one group. The first gives the cards.
   * @param {Timeline[]} timelines
   */
  constructor(tables, timelines) {
    const [first] = timelines;
    const startsS = timelines.map((it) => it.buckets[0][0]);
    const endsS = timelines.map((it) => it.buckets[it.buckets.length - 1][1]);

    this.tables = tables;
    this.timelines = timelines;
    this.axis = new TimeAxis(tables[0], Math.min(...startsS), Math.max(...endsS));
    this.cardRows = cardRows(tables[0], first).filter((row) => first.names.includes(row.name));
    this.rows = [...this.cardRows, ...this.rowsOfKeys()];
    this.chosen = 0;
    this.which = first.is_joined ? HIGHEST : WHOLE;
    this.scale = USUAL;
    this.maps = html("div");
    this.cards = this.cardRows.map((row, index) => this.card(row, index));
    this.metric = chooser("Metric", this.rows.map(titleOf), (index) => this.choose(index));
  }

  /** Returns the metrics that only keys have, such as their CPU time. */
  rowsOfKeys() {
    const [first, ...others] = this.timelines;
    const tables = this.tables.filter((table) => others.some((it) => it.by === table.by));
    return tables
      .flatMap((table) => table.metrics)
      .filter((row) => hasValue(row) && !first.names.includes(row.name));
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  card(row, index) {
    const [timeline] = this.timelines;
    const steps = stepsOf(new Series(timeline, timeline.names.indexOf(row.name), -1), this.axis);
    const content = cardContent(cardTitle(row), totalOf(row), steps);
    const card = html("button", { class: "card", type: "button" }, content);

    card.addEventListener("click", () => this.choose(index));
    return card;
  }

  /** @param {number} index */
  choose(index) {
    this.chosen = this.metric.select.selectedIndex = index;
    pressOnly(this.cards, index);
    refill(
      this.maps,
      this.timelines.map((timeline) => this.heatMap(timeline)),
    );
  }

  /**
   * Returns null if the timeline has nothing of the chosen row. Interrupts have metrics of their
   * own, so they show their first instead.
   * @param {Timeline} timeline
   */
  heatMap(timeline) {
    const table = this.tables.find((it) => it.by === timeline.by);
    const chosen = this.rows[this.chosen];
    const isLacking = !timeline.names.includes(chosen.name);
    const shown = isLacking && table?.by === "irq" ? table.metrics[0] : chosen;
    const row = timeline.names.indexOf(shown.name);
    const which = timeline.is_joined ? this.which : WHOLE;
    const choice = { row, which, title: titleOf(shown), scale: this.scale };

    if (row < 0 || (timeline !== this.timelines[0] && linesOf(timeline, row)[0].column < 0)) {
      return null;
    }
    const map = new HeatMap(timeline, choice, this.axis, lineNamer(timeline, table));
    return map.draw(mapTitle(timeline, shown, which));
  }

  controls() {
    const [timeline] = this.timelines;
    const first = timeline.lacks_counts ? HIGHEST : WHOLE;
    const colours = chooser("Colours", SCALE_NAMES, (index) => {
      this.scale = index;
      this.choose(this.chosen);
    });
    /** @param {number} index */
    const chooseValue = (index) => {
      this.which = first + index;
      this.choose(this.chosen);
    };

    return html("div", { class: "controls" }, [
      this.metric.label,
      colours.label,
      timeline.is_joined &&
        buttonRow("Value", BUCKET_VALUE_NAMES.slice(first), this.which - first, chooseValue),
    ]);
  }

  draw() {
    const [table] = this.tables;
    const windowS = table.seconds ?? this.axis.lengthS;
    const note =
      this.axis.lengthS > 1.01 * windowS &&
      `The large numbers and the tables are those of the last ${formatDuration(windowS)} of the graphs.`;

    if (!this.rows.length) return [totalCards(table)];
    this.choose(0);
    return [
      table.type === "summary" &&
        section("totals", "Totals", [
          html("div", { class: "cards" }, this.cards),
          noteList([note]),
        ]),
      section("over-time", "Over time", [
        this.controls(),
        this.maps,
        noteList(describeBuckets(this.timelines[0], table, this.axis)),
      ]),
    ];
  }
}
