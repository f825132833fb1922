/* Draws the top-down tree. Each bar starts where the bars of its earlier siblings end. */

const MOST_NAMED_FLAGS = 4;

/**
 * @param {Table} table
 * @param {Row} node
 * @param {number} column -1 for the Total, which has no flags of its own
 */
function describeFlags(table, node, column) {
  const flagged = table.columns.flatMap((_, i) => (node.flagged?.[i] ? columnTitle(table, i) : []));

  if (column >= 0 || table.columns.length === 1) {
    return node.flagged?.[Math.max(column, 0)] ? "flagged" : "";
  }
  if (flagged.length > MOST_NAMED_FLAGS) {
    return `flagged in ${flagged.length} of ${table.columns.length}`;
  }
  return flagged.length ? `flagged in ${flagged.join(", ")}` : "";
}

/**
 * The nodes stand in depth-first order, so a parent is placed before its children.
 * @param {Table} table
 * @param {number} column
 */
function drawNodes(table, column) {
  /** @type {Map<string | null | undefined, {depth: number, nextPercent: number}>} */
  const places = new Map([[null, { depth: 0, nextPercent: 0 }]]);

  /** @type {(node: Row) => boolean} */
  const isShown = (node) =>
    hasValue(node) || table.metrics.some((it) => it.parent === node.name && hasValue(it));

  return table.metrics.map((node) => {
    const parent = places.get(node.parent);
    if (!parent || !isShown(node)) return null;

    const cell = column < 0 ? totalOf(node) : valueAt(node, column);
    const left = Math.min(parent.nextPercent, 100);
    const width = Math.min(Math.max(cell.value ?? 0, 0), 100 - left);
    const flags = describeFlags(table, node, column);
    const bar = html("i", { style: `margin-left:${left}%;width:${width}%` });
    const details = [
      explain(cell) && `${capitalised(explain(cell))}.`,
      node.meaning,
      `Threshold: ${node.threshold}`,
    ];

    places.set(node.name, { depth: parent.depth + 1, nextPercent: left });
    parent.nextPercent = left + width;
    return html("details", { class: flags ? "node flagged" : "node" }, [
      html("summary", {}, [
        html("span", { class: "name", style: `--depth:${parent.depth}` }, [titleOf(node)]),
        html("strong", { title: explain(cell) || undefined }, [
          formatValue(cell, (value) => value.toFixed(1)),
        ]),
        html("span", { class: "track" }, [bar]),
        html("span", { class: "flags" }, [flags]),
      ]),
      noteList(details),
    ]);
  });
}

/**
 * Returns null if the table has no tree.
 * @param {Table} table
 */
function treeSection(table) {
  if (!table.metrics.some((row) => row.parent === null && hasValue(row))) return null;

  const nodes = html("div", { class: "nodes" }, drawNodes(table, -1));
  const names = ["Total", ...table.columns.map((_, column) => columnTitle(table, column))];
  const { label } = chooser("Tree of", names, (index) =>
    refill(nodes, drawNodes(table, index - 1)),
  );

  return section("tree", "Top-down tree", [
    table.columns.length > 1 && html("div", { class: "controls" }, [label]),
    nodes,
    noteList([
      "Each value is a share of the core's slots. Follow the flagged nodes, which pass their " +
        "thresholds. A click on a node tells what it means and what usually helps.",
    ]),
  ]);
}
