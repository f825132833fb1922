/*
 * Unpacks the values of a timeline. Each is a big-endian float whose lowest byte is a mark, as
 * include/percore/report/html/bucket.h tells. A cell is its values in base 64, first those of the
 * whole buckets and, if those are joined, then the highest and the lowest. A cell whose values are
 * all the same is just that one, as an integer.
 */

const PACKED_EXACT = 100;
const [WHOLE, HIGHEST, LOWEST] = [0, 1, 2];

/** One row of one column over time. */
class Series {
  /**
   * @param {Timeline} timeline
   * @param {number} row
   * @param {number} column -1 for the Total
   */
  constructor(timeline, row, column) {
    const cell = timeline.rows[row][column + 1];
    const text = typeof cell === "string" ? atob(cell) : "";
    const bytes = new Uint8Array(text.length || 4);

    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    this.timeline = timeline;
    this.column = column;
    this.view = new DataView(bytes.buffer);
    if (typeof cell === "number") this.view.setUint32(0, cell);
    this.marks = bytes.filter((_, index) => index % 4 === 3);
    this.marks.forEach((_, index) => (bytes[4 * index + 3] = 0));
  }

  /**
   * @param {number} bucket
   * @param {number} which WHOLE, HIGHEST or LOWEST
   * @returns {Value}
   */
  at(bucket, which) {
    const { buckets, is_joined, absences, lacks_counts } = this.timeline;
    const index = this.marks.length > 1 ? (is_joined ? which * buckets.length : 0) + bucket : 0;
    const mark = this.marks[index];

    if (mark === 0) return { value: null, absent: lacks_counts ? "not listed" : "not-counted" };
    if (mark > PACKED_EXACT) return { value: null, absent: absences[mark - PACKED_EXACT] };
    return { value: this.view.getFloat32(4 * index), coverage: mark / PACKED_EXACT };
  }

  /** @param {number} which */
  all(which) {
    return this.timeline.buckets.map((_, bucket) => this.at(bucket, which));
  }

  hasValue() {
    return this.marks.some((mark) => mark > 0 && mark <= PACKED_EXACT);
  }
}
