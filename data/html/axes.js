/* Names moments, and draws the axis of time. */

const DAY_S = 86400;
const LONGEST_WITHOUT_CLOCK_S = 60;
const MOST_TICKS = 10;
const CLOCK_STEPS_S = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/**
 * Returns the lowest of 1, 2, 5, 10, 20 and so on that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** A stretch of a run, in seconds from its start. A long one is named by the time of day. */
class TimeAxis {
  /**
   * @param {Table} table
   * @param {number} fromS
   * @param {number} toS
   */
  constructor(table, fromS, toS) {
    this.fromS = fromS;
    this.toS = toS;
    this.lengthS = toS - fromS || 1;
    this.isTimeless = table.time === null;
    this.utcOffsetS = table.utc_offset_s ?? 0;
    /** What the clock showed at the start of the run, in seconds since 1970. */
    this.clockS = (table.start ?? 0) + this.utcOffsetS;
    this.hasClock = table.clock !== undefined && this.lengthS > LONGEST_WITHOUT_CLOCK_S;
  }

  /** @param {number} timeS */
  share(timeS) {
    return (timeS - this.fromS) / this.lengthS;
  }

  /** @param {number} timeS */
  isoTime(timeS) {
    return new Date(1000 * Math.floor(this.clockS + timeS + 1e-3)).toISOString();
  }

  /**
   * @param {number} fromS
   * @param {number} toS
   */
  describe(fromS, toS) {
    const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(toS - fromS)), 0), 6);
    const seconds = `${Number(fromS.toFixed(decimals))} s to ${Number(toS.toFixed(decimals))} s`;
    const [from, to] = [fromS, toS].map((timeS) => this.hasClock && this.isoTime(timeS));

    if (this.isTimeless) return `interval ${toS - fromS > 1 ? `${fromS + 1} to ` : ""}${toS}`;
    if (!from || !to) return seconds;
    const [fromDate, toDate] = [from, to].map((it) =>
      this.lengthS > DAY_S / 2 ? `${it.slice(0, 10)} ` : "",
    );
    const end = (toDate === fromDate ? "" : toDate) + to.slice(11, 19);
    return `${fromDate}${from.slice(11, 19)} to ${end} (${seconds})`;
  }

  /** Returns what the ticks count. */
  unit() {
    const minutes = Math.abs(this.utcOffsetS) / 60;
    const parts = [Math.floor(minutes / 60), minutes % 60].map((it) => `${it}`.padStart(2, "0"));
    const offset = minutes ? (this.utcOffsetS < 0 ? "-" : "+") + parts.join(":") : "";

    return this.hasClock ? `UTC${offset}` : this.isTimeless ? "interval" : "seconds";
  }

  /**
   * @param {number} timeS
   * @param {number} stepS
   */
  tickLabel(timeS, stepS) {
    if (!this.hasClock) return `${Number(timeS.toPrecision(12))}`;
    const time = this.isoTime(timeS);
    return time.includes("T00:00:00") ? time.slice(5, 10) : time.slice(11, stepS < 60 ? 19 : 16);
  }

  draw() {
    const leastS = Math.max(this.lengthS / MOST_TICKS, this.isTimeless ? 1 : 0);
    const clockStepS =
      CLOCK_STEPS_S.find((it) => it >= leastS) ?? DAY_S * Math.ceil(leastS / DAY_S);
    const stepS = this.hasClock ? clockStepS : roundStep(leastS);
    const zeroS = this.hasClock ? -this.clockS : 0;
    const first = Math.ceil((this.fromS - zeroS) / stepS);
    const ticks = Array.from({ length: MOST_TICKS + 1 }, (_, i) => zeroS + (first + i) * stepS)
      .filter((timeS) => timeS <= this.toS)
      .map((timeS) =>
        html("span", { style: `left:${percent(this.share(timeS))}` }, [
          this.tickLabel(timeS, stepS),
        ]),
      );

    return besideLabels([html("span", {}, [this.unit()])], html("div", { class: "ticks" }, ticks));
  }
}

/**
 * Puts labels to the left of a plot. All plots leave them the same room, so their times line up.
 * @param {Child[]} labels
 * @param {Element} plot
 */
function besideLabels(labels, plot) {
  return html("div", { class: "labelled" }, [html("div", { class: "labels" }, labels), plot]);
}
