/* The colours of a heat map. Their lightness follows the value, so they also work in grey. */

const DARK_SCREEN = matchMedia("screen and (prefers-color-scheme: dark)");
const LOG_DECADES = 5;
const SCALE_NAMES = ["Usual scale", "Lowest to highest", "Logarithmic"];
const [USUAL, STRETCHED, LOGARITHMIC] = SCALE_NAMES.keys();

/** Low values are close to the background. Each stop is red, green and blue. */
const HEAT_STOPS = {
  light: [
    [247, 245, 235],
    [250, 208, 120],
    [238, 128, 66],
    [186, 48, 80],
    [74, 16, 88],
  ],
  dark: [
    [28, 30, 46],
    [88, 42, 116],
    [190, 62, 98],
    [244, 140, 62],
    [252, 240, 164],
  ],
};

/**
 * @param {number} share From 0 to 1
 * @returns {string}
 */
function heatColour(share) {
  const stops = HEAT_STOPS[DARK_SCREEN.matches ? "dark" : "light"];
  const place = share * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  const mixed = stops[index].map((it, i) => it + (stops[index + 1][i] - it) * (place - index));

  return `rgb(${mixed.map(Math.round).join(" ")})`;
}

/**
 * Maps values to shares of the colour scale, and back. As in the live view, the usual scale starts
 * at 0, and reaches 100 for percent and Celsius.
 */
class HeatScale {
  /**
   * @param {number[]} values
   * @param {number} kind USUAL, STRETCHED or LOGARITHMIC
   * @param {string} title That of the row, with its unit
   */
  constructor(values, kind, title) {
    const { low, high } = rangeOf(values);
    const isBounded = kind === USUAL && /\[[%C]\]$|%$/.test(title);

    this.low = kind === STRETCHED ? values.reduce((a, b) => Math.min(a, b), high) : low;
    this.length = (isBounded ? Math.max(high, 100) : high) - this.low;
    /** A logarithmic scale turns linear near its low end, so that it can hold 0. */
    this.stretch = kind === LOGARITHMIC ? 10 ** LOG_DECADES : 0;
  }

  /** @param {number} value */
  share(value) {
    const linear = this.length && (value - this.low) / this.length;
    return this.stretch ? Math.log1p(this.stretch * linear) / Math.log1p(this.stretch) : linear;
  }

  /** @param {number} share */
  value(share) {
    const bent = Math.expm1(share * Math.log1p(this.stretch)) / this.stretch;
    return this.low + this.length * (this.stretch ? bent : share);
  }

  legend() {
    const colours = HEAT_STOPS.light.map((_, i, all) => heatColour(i / (all.length - 1)));
    const labels = [0, 0.5, 1].map((it) => html("span", {}, [formatNumber(this.value(it))]));

    return html("div", { class: "scale" }, [
      html("i", { style: `background:linear-gradient(to right,${colours.join()})` }),
      ...labels,
    ]);
  }
}
