/* A table that a click on a title sorts. */

/**
 * @typedef {object} Cell
 * @property {Child} content
 * @property {number | string | null} [order] What it is sorted by; null comes last.
 * @property {string} [hint] It is shown when the cell is pointed at.
 * @property {number} [bar] The share of its width that a bar takes
 * @property {string} [kind] Its class
 */

/**
 * @typedef {object} Sheet
 * @property {string} label
 * @property {Cell[]} titles
 * @property {Cell[][]} lines
 * @property {Cell[][]} [last] These lines are never sorted, such as `other` and `idle`.
 * @property {Cell[][]} [foot]
 */

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });
const SHORTEST_BAR = 0.03;
const MOST_UPRIGHT_COLUMNS = 13;

/**
 * @param {string} text
 * @param {string} [hint]
 * @returns {Cell}
 */
function textCell(text, hint) {
  return { content: text, order: text, kind: "text", hint: hint ?? text };
}

/**
 * The hint has all digits, and the reason for a mark.
 * @param {Value} cell
 * @param {(value: number) => string} [format]
 * @returns {Cell}
 */
function valueCell(cell, format) {
  const hint = [cell.value, explain(cell)].filter((it) => it !== null && it !== "").join(", ");
  const kind = cell.value === null ? "absent" : isEstimate(cell) ? "estimate" : undefined;
  return { content: formatValue(cell, format), order: cell.value, hint, kind };
}

/** @param {Cell[]} cells */
function drawLine(cells) {
  const nodes = cells.map(({ content, hint, bar, kind }, index) => {
    const style = bar && bar > SHORTEST_BAR ? `--bar:${percent(Math.min(bar, 1))}` : undefined;
    const attributes = { title: hint, class: kind, style, scope: index ? undefined : "row" };
    return html(index ? "td" : "th", attributes, [content]);
  });
  return html("tr", {}, nodes);
}

/**
 * @param {Cell["order"]} first
 * @param {Cell["order"]} second
 * @param {number} sign 1 for ascending, and -1 for descending
 */
function compareOrders(first = null, second = null, sign) {
  if (first === null || second === null) return Number(first === null) - Number(second === null);
  if (typeof first === "number" && typeof second === "number") return sign * (first - second);
  return sign * NATURAL_ORDER.compare(`${first}`, `${second}`);
}

/**
 * A table's hints cannot be seen by touch, so a click puts them under it.
 * @param {HTMLElement} table
 */
function hintLine(table) {
  const line = html("p", { class: "hint", "aria-live": "polite" });
  table.addEventListener("click", (event) => {
    const cell = /** @type {Element} */ (event.target).closest("td, tbody th");
    refill(line, [cell?.getAttribute("title")]);
  });
  return line;
}

/**
 * Numbers are first sorted from the highest, and text from the start of the alphabet.
 * @param {Sheet} sheet
 */
function sortableTable({ label, titles, lines, last = [], foot = [] }) {
  const drawn = lines.map((cells) => ({ cells, node: drawLine(cells) }));
  const body = html("tbody", {}, [...drawn.map((it) => it.node), ...last.map(drawLine)]);
  const heads = titles.map(({ content, hint, kind }) =>
    html("th", { scope: "col", title: hint, class: kind }, [
      html("button", { type: "button" }, [content]),
    ]),
  );

  heads.forEach((head, column) =>
    head.addEventListener("click", () => {
      const before = head.getAttribute("aria-sort");
      const isAscending = before ? before === "descending" : titles[column].kind === "text";
      const sorted = [...drawn].sort((a, b) =>
        compareOrders(a.cells[column].order, b.cells[column].order, isAscending ? 1 : -1),
      );
      heads.forEach((it) => it.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
      sorted.reverse().forEach((it) => body.prepend(it.node));
    }),
  );

  const table = html("table", { "aria-label": label, style: `--columns:${titles.length}` }, [
    html("thead", {}, [html("tr", {}, heads)]),
    body,
    foot.length > 0 && html("tfoot", {}, foot.map(drawLine)),
  ]);
  const kind = titles.length > MOST_UPRIGHT_COLUMNS ? "wide" : undefined;
  return html("div", { class: kind }, [
    html("div", { class: "scroller", tabindex: "0" }, [table]),
    hintLine(table),
  ]);
}
