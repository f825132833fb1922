/* Builds the page's elements. Text only ever becomes a text node, so a name is never markup. */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Replaces control characters, and those that change the direction of text, as other formats do.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "?");
}

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, printable(value));
  }
  for (const child of children) {
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Element} node
 * @param {Child[]} children
 */
function refill(node, children) {
  node.replaceChildren();
  fill(node, {}, children);
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(3)}%`;
}

/**
 * @param {string} kind
 * @param {string} title
 * @param {Child[]} children
 */
function section(kind, title, children) {
  return html("section", { class: kind }, [html("h3", {}, [title]), ...children]);
}

/** @param {Array<string | false | null | undefined>} sentences */
function noteList(sentences) {
  const items = sentences.flatMap((sentence) => (sentence ? [html("li", {}, [sentence])] : []));
  return items.length > 0 && html("ul", { class: "notes" }, items);
}

/**
 * Makes a labelled list to choose from.
 * @param {string} label
 * @param {string[]} names
 * @param {(index: number) => void} onChoice
 */
function chooser(label, names, onChoice) {
  const options = names.map((name) => html("option", {}, [name]));
  const select = html("select", {}, options);
  select.addEventListener("change", () => onChoice(select.selectedIndex));
  return { select, label: html("label", { class: "control" }, [label, select]) };
}

/**
 * Makes a row of buttons, of which one is pressed.
 * @param {string} label
 * @param {string[]} names
 * @param {number} pressed
 * @param {(index: number) => void} onChoice
 */
function buttonRow(label, names, pressed, onChoice) {
  const buttons = names.map((name) => html("button", { type: "button" }, [name]));
  buttons.forEach((button, index) =>
    button.addEventListener("click", () => {
      pressOnly(buttons, index);
      onChoice(index);
    }),
  );
  pressOnly(buttons, pressed);
  return html("div", { class: "buttons", role: "group", "aria-label": label }, buttons);
}

/**
 * @param {Element[]} buttons
 * @param {number} pressed
 */
function pressOnly(buttons, pressed) {
  buttons.forEach((button, index) => button.setAttribute("aria-pressed", `${index === pressed}`));
}

/**
 * Shows one of several panels, and builds each when it is first needed. Print has them all.
 * @param {string} label
 * @param {Array<{name: string, build: () => Child}>} panels
 */
function tabs(label, panels) {
  const boxes = panels.map(() => html("div", { class: "panel" }));
  /** @param {number} index */
  const build = (index) =>
    boxes[index].firstChild ?? fill(boxes[index], {}, [panels[index].build()]);
  /** @param {number} shown */
  const show = (shown) => {
    boxes.forEach((box, index) => box.classList.toggle("behind", index !== shown));
    build(shown);
  };
  const names = panels.map((panel) => panel.name);
  const bar = panels.length > 1 && buttonRow(label, names, 0, show);
  const whole = html("div", { class: "tabs" }, [bar, ...boxes]);

  whole.addEventListener("unfold", () => panels.forEach((_, index) => build(index)));
  show(0);
  return whole;
}

/** Builds every panel. The collection is live, so it gains the tabs within new panels. */
function unfoldTabs() {
  for (const node of document.getElementsByClassName("tabs")) {
    node.dispatchEvent(new Event("unfold"));
  }
}
