/* A heat map of one row of a timeline: a line for each CPU or key, and time from left to right. */

const MAP_HEIGHT_PX = 520;
const [THINNEST_LINE_PX, THICKEST_LINE_PX, LABEL_HEIGHT_PX] = [2, 20, 14];
const SMALLEST_MARKED_PX = 4;
const PAGE_STEP = 16;

/**
 * @typedef {object} HeatChoice
 * @property {number} row
 * @property {number} which WHOLE, HIGHEST or LOWEST
 * @property {string} title That of the row, with its unit
 * @property {number} scale USUAL, STRETCHED or LOGARITHMIC
 */

/**
 * Returns the lines that have a value. If none has, as for the machine's power, the Total is one.
 * `idle` is left out, since its time would set the scale.
 * @param {Timeline} timeline
 * @param {number} row
 */
function linesOf(timeline, row) {
  const lines = timeline.columns
    .map((_, column) => new Series(timeline, row, column))
    .filter((series) => series.hasValue() && timeline.columns[series.column] !== "idle");
  return lines.length ? lines : [new Series(timeline, row, -1)];
}

/**
 * Returns the bucket at a time, or the nearest.
 * @param {Timeline} timeline
 * @param {number} timeS
 */
function bucketAt(timeline, timeS) {
  const index = timeline.buckets.findIndex(([, toS]) => timeS < toS);
  return index < 0 ? timeline.buckets.length - 1 : index;
}

/**
 * @param {number} value
 * @param {number} count
 */
function clampIndex(value, count) {
  return Math.min(Math.max(value, 0), count - 1);
}

/**
 * Names that are not in order all need room for a label.
 * @param {Timeline} timeline
 * @param {number} lineCount
 */
function lineHeightPx(timeline, lineCount) {
  const leastPx = ["cpu", "core"].includes(timeline.by) ? THINNEST_LINE_PX : LABEL_HEIGHT_PX;
  return Math.min(Math.max(Math.floor(MAP_HEIGHT_PX / lineCount), leastPx), THICKEST_LINE_PX);
}

class HeatMap {
  /**
   * @param {Timeline} timeline
   * @param {HeatChoice} choice
   * @param {TimeAxis} axis
   * @param {(column: number) => string} nameOf
   */
  constructor(timeline, choice, axis, nameOf) {
    this.timeline = timeline;
    this.axis = axis;
    this.nameOf = nameOf;
    this.which = choice.which;
    this.lines = linesOf(timeline, choice.row);
    this.cells = this.lines.map((series) => series.all(choice.which));
    this.scale = new HeatScale(
      this.cells.flat().flatMap((cell) => cell.value ?? []),
      choice.scale,
      choice.title,
    );
    this.linePx = lineHeightPx(timeline, this.lines.length);
    this.hasOnlyEstimates = this.cells.flat().every((it) => it.value === null || isEstimate(it));
    this.cursor = this.findExtreme();
    this.canvas = html("canvas");
    this.ring = html("div", { class: "ring" });
    this.readout = html("p", { class: "readout", "aria-live": "polite" });
    this.graph = html("div");
    this.legend = html("div", { class: "legend" });
    this.plot = html(
      "div",
      {
        class: "plot map",
        style: `height:${this.linePx * this.lines.length}px`,
        tabindex: "0",
        role: "application",
        "aria-label": `Heat map of ${choice.title}. The arrow keys move the cursor.`,
      },
      [this.canvas, this.ring],
    );
    this.listen();
    this.moveTo(this.cursor.line, this.cursor.bucket);
  }

  /** Returns the cell that stands out most, so that the cursor starts at a spike. */
  findExtreme() {
    const best = { line: 0, bucket: 0, weight: -Infinity };
    this.cells.forEach((cells, line) =>
      cells.forEach((cell, bucket) => {
        const weight = this.weightOf(cell);
        if (weight > best.weight) Object.assign(best, { line, bucket, weight });
      }),
    );
    return { line: best.line, bucket: best.bucket };
  }

  /** @param {Value} cell */
  weightOf(cell) {
    return cell.value === null ? -Infinity : this.which === LOWEST ? -cell.value : cell.value;
  }

  listen() {
    /** @param {PointerEvent} event */
    const point = (event) => {
      const box = this.plot.getBoundingClientRect();
      const timeS = this.axis.fromS + (this.axis.lengthS * (event.clientX - box.left)) / box.width;
      const line = Math.floor((event.clientY - box.top) / this.linePx);
      this.moveTo(line, bucketAt(this.timeline, timeS));
    };
    this.plot.addEventListener("pointerdown", point);
    this.plot.addEventListener("pointermove", point);
    this.plot.addEventListener("keydown", (event) => {
      const move = {
        ArrowUp: [-1, 0],
        ArrowDown: [1, 0],
        PageUp: [-PAGE_STEP, 0],
        PageDown: [PAGE_STEP, 0],
        ArrowLeft: [0, -1],
        ArrowRight: [0, 1],
        Home: [0, -Infinity],
        End: [0, Infinity],
      }[event.key];
      if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.moveTo(this.cursor.line + move[0], this.cursor.bucket + move[1]);
    });
    this.plot.addEventListener("repaint", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(this.plot);
  }

  /**
   * @param {number} wantedLine
   * @param {number} wantedBucket
   */
  moveTo(wantedLine, wantedBucket) {
    const line = clampIndex(wantedLine, this.lines.length);
    const bucket = clampIndex(wantedBucket, this.timeline.buckets.length);
    const series = this.lines[line];
    const [from, to] = this.timeline.buckets[bucket].map((timeS) => this.axis.share(timeS));
    const across = `left:${percent(from)};width:${percent(to - from)}`;
    const marker = html("div", { class: "marker", style: across });

    this.cursor = { line, bucket };
    this.ring.style.cssText = `${across};top:${line * this.linePx}px;height:${this.linePx}px`;
    refill(this.readout, this.describe(series, bucket));
    refill(this.graph, [
      labelledGraph(this.nameOf(series.column), stepsOf(series, this.axis), marker),
    ]);
  }

  /**
   * @param {Series} series
   * @param {number} bucket
   */
  describe(series, bucket) {
    const [fromS, toS, count] = this.timeline.buckets[bucket];
    const labels = count > 1 ? [`over ${count} intervals`, "highest", "lowest"] : [""];
    const values = labels.map((label, which) => {
      const cell = series.at(bucket, which);
      const reason = explain(cell);
      const value = html("strong", {}, [formatValue(cell)]);
      const isLacking = which === WHOLE && count > 1 && this.timeline.lacks_counts;
      return (
        !isLacking && html("span", {}, [label && `${label} `, value, reason && ` (${reason})`])
      );
    });
    const place = [html("strong", {}, [this.nameOf(series.column)]), ", "];

    return [html("span", {}, [...place, this.axis.describe(fromS, toS)]), ...values];
  }

  /** Where several buckets share a pixel, the one that stands out most gets it. */
  paint() {
    const ratio = Math.max(devicePixelRatio, 2);
    const width = Math.round((this.plot.clientWidth || GRAPH_WIDTH) * ratio);
    const height = Math.round(this.linePx * ratio);
    const context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    const spans = this.timeline.buckets.map(([fromS, toS]) => {
      const left = Math.min(Math.round(width * this.axis.share(fromS)), width - ratio);
      return [left, Math.max(Math.round(width * this.axis.share(toS)) - left, ratio)];
    });

    Object.assign(this.canvas, { width, height: height * this.lines.length });
    this.cells.forEach((cells, line) => {
      const order = cells.map((_, bucket) => bucket).filter((it) => cells[it].value !== null);
      order.sort((a, b) => this.weightOf(cells[a]) - this.weightOf(cells[b]));
      for (const bucket of order) {
        const [left, length] = spans[bucket];
        const share = this.scale.share(cells[bucket].value ?? 0);
        context.fillStyle = heatColour(share);
        context.fillRect(left, line * height, length, height);
        const hasRoom = Math.min(length, height) >= SMALLEST_MARKED_PX * ratio;
        if (hasRoom && !this.hasOnlyEstimates && isEstimate(cells[bucket])) {
          context.fillStyle = heatColour(share > 0.5 ? share - 0.35 : share + 0.35);
          context.fillRect(
            left + length / 2 - ratio,
            (line + 0.5) * height - ratio,
            2 * ratio,
            2 * ratio,
          );
        }
      }
    });
    refill(this.legend, [this.scale.legend(), ...this.describeMarks()]);
  }

  describeMarks() {
    const cells = this.cells.flat();
    const estimateCount = cells.filter(isEstimate).length;
    const reasons = [...new Set(cells.flatMap((cell) => cell.absent ?? []))];
    const estimates = this.hasOnlyEstimates
      ? html("span", {}, ["~ all values are estimates"])
      : html("span", { class: "swatch dotted" }, [
          `estimates: ${estimateCount} of ${cells.length}`,
        ]);

    return [
      estimateCount > 0 && estimates,
      reasons.length > 0 &&
        html("span", { class: "swatch hatched" }, [`no value (${reasons.join(", ")})`]),
    ];
  }

  /** On a large machine, only every 2nd, 4th or 8th line and so on has its name. */
  labels() {
    const stride = 2 ** Math.max(Math.ceil(Math.log2(LABEL_HEIGHT_PX / this.linePx)), 0);
    return this.lines.map((series, line) => {
      const name = this.nameOf(series.column);
      const style = `top:${(line + 0.5) * this.linePx}px`;
      return line % stride === 0 && html("span", { style, title: name }, [name]);
    });
  }

  /** @param {string} title */
  draw(title) {
    this.paint();
    return html("figure", { class: "heat" }, [
      html("figcaption", {}, [html("h4", {}, [title]), this.legend]),
      this.readout,
      besideLabels(this.labels(), this.plot),
      this.axis.draw(),
      this.graph,
    ]);
  }
}

/** Print and a change of the theme need other colours. */
function repaintHeatMaps() {
  document.querySelectorAll(".map").forEach((map) => map.dispatchEvent(new Event("repaint")));
}
