// The ticks and the labels of a map's axes.

/** @typedef {{title: string, unit: string, is_count: boolean, start: number, end: number}} Axis With `is_count`, it runs from 1 to `end`. */

/** @param {number} value */
const formatValue = (value) =>
  Math.abs(value) >= 1e4 ? `${Number((value / 1e3).toPrecision(3))}k` : String(Number(value.toPrecision(3)));

/** @param {Axis} axis */
export const formatLabel = ({ title, unit }) => (unit ? `${title} (${unit})` : title);

/**
 * Returns [position from 0 to 1, label] for each tick, over the part of `axis` that starts at the fraction `origin`.
 * @param {Axis} axis @param {number} origin @param {number} zoom @returns {[number, string][]}
 */
export function computeTicks({ is_count, start, end }, origin, zoom) {
  const [first, last] = [Math.ceil(origin * end + 0.5), Math.floor((origin + 1 / zoom) * end + 0.5)];
  return [0, 0.25, 0.5, 0.75, 1].map((fraction) => {
    const count = Math.round(first + fraction * (last - first));
    return is_count
      ? [((count - 0.5) / end - origin) * zoom, String(count)]
      : [fraction, formatValue(start + (origin + fraction / zoom) * (end - start))];
  });
}

/** The same for the colour bar, at multiples of 1, 2 or 5 times a power of ten. @param {Axis} scale @returns {[number, string][]} */
export function computeScaleTicks({ start, end }) {
  const magnitude = 10 ** Math.floor(Math.log10((end - start) / 5));
  const step = magnitude * ([1, 2, 5].find((factor) => 5 * factor * magnitude >= end - start) ?? 10);
  const values = Array.from({ length: 6 }, (_, index) => (Math.ceil(start / step) + index) * step);
  return values.filter((value) => value <= end).map((value) => [(value - start) / (end - start), formatValue(value)]);
}

/** The values that a bin holds. An outer bin also holds all beyond it. @param {Axis} axis @param {number} bin @param {number} binCount */
export function describeBin({ title, unit, is_count, start, end }, bin, binCount) {
  const [low, high] = [bin, bin + 1].map((edge) => formatValue(start + (edge / binCount) * (end - start)));
  const suffix = unit && ` ${unit}`;
  if (bin === binCount - 1) return `${title}: ${is_count ? bin + 1 : low}${suffix} or more.`;
  if (is_count) return `${title}: ${bin + 1}.`;
  return `${title}: ${bin === 0 ? `below ${high}` : `${low} to ${high}`}${suffix}.`;
}
