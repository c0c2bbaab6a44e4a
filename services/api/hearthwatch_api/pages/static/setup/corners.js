// A zone's corners as they are typed: pairs of percentages.

const asPercent = (share) => Number((share * 100).toFixed(1));

export const writeCorners = (points) =>
  points.map((point) => point.map(asPercent).join(",")).join(" ");

/** Fractions of the picture, or null unless the text is whole pairs from 0 to 100. */
export function readCorners(text) {
  const numbers = text
    .split(/[\s,;%()[\]]+/)
    .filter(Boolean)
    .map(Number);
  if (numbers.length % 2 || !numbers.every((number) => number >= 0 && number <= 100)) return null;
  const shares = numbers.map((number) => Number((number / 100).toFixed(4)));
  return shares.flatMap((x, index) => (index % 2 ? [] : [[x, shares[index + 1]]]));
}

/** Two corners stand for the rectangle between them. */
export function outline(points) {
  if (points.length !== 2) return points;
  const [[x0, y0], [x1, y1]] = points;
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}
