// Stored colours. Only what the browser has parsed reaches the drawing.

export const [INK, LINE, PAPER] = ['#1c2433', '#54637a', '#ffffff'];

const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!;

/** What is painted for a stored value. */
export function paint(stored: unknown, auto: string): string {
  if (typeof stored !== 'string') return 'none';
  // A value that is no colour leaves the one before it in place.
  pixel.fillStyle = auto;
  pixel.fillStyle = stored;
  return pixel.fillStyle;
}

/** Ink or paper, whichever reads better on a fill that `paint` gave. */
export function contrasting(fill: string): string {
  for (const layer of [PAPER, fill]) {
    pixel.fillStyle = layer;
    pixel.fillRect(0, 0, 1, 1);
  }
  const [red, green, blue] = pixel.getImageData(0, 0, 1, 1).data;
  return (0.299 * red! + 0.587 * green! + 0.114 * blue!) / 255 < 0.56 ? PAPER : INK;
}
