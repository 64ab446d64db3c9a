export interface Point {
  x: number;
  y: number;
}

/** From its top left corner. */
export interface Rect extends Point {
  width: number;
  height: number;
}

export const around = ({ x, y }: Point, width: number, height: number): Rect => ({ x: x - width / 2, y: y - height / 2, width, height });
export const centreOf = ({ x, y, width, height }: Rect): Point => ({ x: x + width / 2, y: y + height / 2 });
export const grown = (rect: Rect, by: number): Rect => around(centreOf(rect), rect.width + 2 * by, rect.height + 2 * by);
export const distance = (a: Point, b: Point): number => Math.hypot(b.x - a.x, b.y - a.y);
export const holds = ({ x, y, width, height }: Rect, point: Point): boolean => point.x >= x && point.x <= x + width && point.y >= y && point.y <= y + height;

export function enclosing(points: Point[]): Rect {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

export function towards(from: Point, to: Point, length: number): Point {
  const share = length / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

export function turned(point: Point, pivot: Point, radians: number): Point {
  const [x, y, cos, sin] = [point.x - pivot.x, point.y - pivot.y, Math.cos(radians), Math.sin(radians)];
  return { x: pivot.x + x * cos - y * sin, y: pivot.y + x * sin + y * cos };
}

/** The point that is this share of the way along a path. */
export function along(path: Point[], share: number): Point {
  const lengths = path.slice(1).map((point, at) => distance(path[at]!, point));
  let left = share * lengths.reduce((sum, length) => sum + length, 0);
  for (const [at, length] of lengths.entries()) {
    if (left <= length) return towards(path[at]!, path[at + 1]!, left);
    left -= length;
  }
  return path.at(-1)!;
}

/** Where a point goes when the rectangle that it is on becomes another. */
export function carried(point: Point, from: Rect, to: Rect): Point {
  return { x: to.x + ((point.x - from.x) * to.width) / (from.width || 1), y: to.y + ((point.y - from.y) * to.height) / (from.height || 1) };
}
