// A canvas page in the Y.Doc, and every change that a person can make to it.

import { nanoid } from 'nanoid';
import * as Y from 'yjs';

import { request } from '../api';
import { entriesOf, isObject } from '../document/lists';
import { type Point, type Rect, carried, centreOf, holds } from './geometry';
import { BLANKS, type Form, type Shape, type Stored, keysForPath, keysForRect, understand } from './shape';

const ENDS = ['start', 'end'] as const;
export type End = (typeof ENDS)[number];

const newId = (): string => `shape-${nanoid(10)}`;
const endsOf = ({ stored }: Shape): unknown[] => ENDS.map((end) => stored[`${end}ShapeId`]);

export class Sheet {
  readonly roots: { maps: [string]; arrays: [string] };
  readonly history: Y.UndoManager;
  readonly #map: Y.Map<Stored>;
  readonly #order: Y.Array<string>;
  readonly #understood = new WeakMap<Stored, Shape>();

  constructor(
    readonly doc: Y.Doc,
    pageId: string,
  ) {
    this.roots = { maps: [`shapes:${pageId}`], arrays: [`shapeOrder:${pageId}`] };
    this.#map = doc.getMap(this.roots.maps[0]);
    this.#order = doc.getArray(this.roots.arrays[0]);
    // A step lasts until the next begins, so that it takes in a whole drag and the routes that follow it.
    this.history = new Y.UndoManager([this.#map, this.#order], { trackedOrigins: new Set([this]), captureTimeout: Infinity });
  }

  /** What is drawn, from back to front. A group is not, and its members stand in its place. */
  shapes(): Shape[] {
    const [entries, seen, drawn] = [entriesOf(this.doc, this.roots.maps[0], this.roots.arrays[0]), new Set<unknown>(), [] as Shape[]];
    const waiting: unknown[] = entries.map(([id]) => id).toReversed();
    while (waiting.length > 0) {
      const shape = this.get(waiting.pop());
      if (!shape || seen.has(shape.id)) continue;
      seen.add(shape.id);
      const { type, childIds, visible } = shape.stored;
      if (type === 'group') waiting.push(...(Array.isArray(childIds) ? childIds.toReversed() : []));
      else if (visible !== false) drawn.push(shape);
    }
    return drawn;
  }

  /** The same object for as long as the shape has not changed. */
  get(id: unknown): Shape | undefined {
    const stored = this.#map.get(id as string);
    if (!isObject(stored)) return undefined;
    if (!this.#understood.has(stored)) this.#understood.set(stored, understand(id as string, stored));
    return this.#understood.get(stored);
  }

  /** The topmost shape under a point, apart from lines. */
  solidAt(point: Point): Shape | undefined {
    return this.shapes().findLast(({ form, rect }) => form !== 'line' && holds(rect, point));
  }

  /** What follows is undone apart from what came before. */
  beginStep(): void {
    this.history.stopCapturing();
  }

  add(form: Exclude<Form, 'line'>, rect: Rect): string {
    return this.#insert({ ...BLANKS[form], ...keysForRect(form, rect) });
  }

  /** Each end is on the shape that is given, or else free at the point. */
  connect(ends: (Shape | Point)[]): string {
    const [startShapeId, endShapeId] = ends.map((end) => ('id' in end ? end.id : null));
    const id = this.#insert({ ...BLANKS.line, ...keysForPath(ends.map((end) => ('id' in end ? centreOf(end.rect) : end))), startShapeId, endShapeId });
    void this.route([id]);
    return id;
  }

  /** Sets some keys of each shape, and keeps its others. */
  patch(ids: string[], keys: (shape: Shape) => Stored): void {
    this.#change(() => this.#editable(ids).forEach((shape) => this.#map.set(shape.id, { ...shape.stored, ...keys(shape) })));
  }

  /** Moves and resizes shapes. Their connectors stretch along, until `route` finds them a better way. */
  place(rects: Map<string, Rect>): void {
    const carry = (point: Point, id: unknown): Point => (rects.has(id as string) ? carried(point, this.get(id)!.rect, rects.get(id as string)!) : point);
    const lines = this.shapes().filter((it) => it.form === 'line' && [it.id, ...endsOf(it)].some((id) => rects.has(id as string)));
    this.#change(() => {
      this.patch(lines.map(({ id }) => id), (line) => {
        const [start, end] = endsOf(line);
        const mover = [start, end].every((id) => rects.has(id as string)) ? start : !this.get(start) && !this.get(end) && line.id;
        if (!mover) return keysForPath(stretched(line.path, carry(line.path[0]!, start), carry(line.path.at(-1)!, end)));
        const [from, to] = [this.get(mover)!.rect, rects.get(mover as string)!];
        return keysForPath(line.path.map(({ x, y }) => ({ x: x + to.x - from.x, y: y + to.y - from.y })));
      });
      const solids = Array.from(rects.keys()).filter((id) => this.get(id)?.form !== 'line');
      this.patch(solids, ({ id, form }) => keysForRect(form, rects.get(id)!));
    });
  }

  /** Puts one end of a line on a point, and if it is `done` on the shape that is there. */
  moveEnd(id: string, end: End, point: Point, isDone: boolean): void {
    this.patch([id], ({ path, stored }) => ({
      ...keysForPath(end === 'start' ? [point, path.at(-1)!] : [path[0]!, point]),
      ...(stored.type === 'connector' && { [`${end}ShapeId`]: (isDone && this.solidAt(point)?.id) || null, [`${end}Anchor`]: 'center' }),
    }));
    if (isDone) void this.route([id]);
  }

  /** Removes shapes, with their connectors. */
  remove(ids: string[]): void {
    const gone = new Set<unknown>(this.#editable(ids).map(({ id }) => id));
    this.shapes().filter((it) => !it.isFixed && endsOf(it).some((id) => gone.has(id))).forEach(({ id }) => gone.add(id));
    this.#change(() => {
      gone.forEach((id) => this.#map.delete(id as string));
      this.#unlist(gone);
    });
  }

  restack(ids: string[], isToFront: boolean): void {
    const listed = Array.from(new Set(this.#order)).filter((id) => ids.includes(id));
    this.#change(() => {
      this.#unlist(new Set(listed));
      this.#order.insert(isToFront ? this.#order.length : 0, listed);
    });
  }

  /** Returns the ids of the copies. */
  duplicate(ids: string[]): string[] {
    const originals = this.shapes().filter((it) => !it.isFixed && (ids.includes(it.id) || endsOf(it).every((id) => ids.includes(id as string))));
    const copies = new Map<unknown, string>(originals.map(({ id }) => [id, newId()]));
    const shifted = <T extends Point>(place: T): T => ({ ...place, x: place.x + 24, y: place.y + 24 });
    this.#change(() => {
      for (const shape of originals) {
        const [startShapeId, endShapeId] = endsOf(shape).map((id) => copies.get(id) ?? null);
        const place = shape.form === 'line' ? { ...keysForPath(shape.path.map(shifted)), startShapeId, endShapeId } : keysForRect(shape.form, shifted(shape.rect));
        this.#insert({ ...shape.stored, ...place }, copies.get(shape.id));
      }
    });
    return Array.from(copies.values());
  }

  /** Has the relay route the connectors among or on these shapes. With no connection they stay as they are. */
  async route(ids: string[]): Promise<void> {
    const isNeeded = this.shapes().some((it) => it.form === 'line' && [it.id, ...endsOf(it)].some((id) => ids.includes(id as string)));
    if (isNeeded) await this.#rework({ ids }).catch(() => {});
  }

  /** Has the relay lay out these shapes, or with fewer than two the whole page. */
  async arrange(selected: string[], manner: object): Promise<void> {
    const solids = this.shapes().filter(({ form }) => form !== 'line');
    const movable = solids.filter(({ id, isFixed }) => !isFixed && (selected.length < 2 || selected.includes(id))).map(({ id }) => id);
    await this.#rework({ ids: movable.length < solids.length ? movable : undefined, arrange: manner });
  }

  async #rework(task: object): Promise<void> {
    const sent = new Map(this.shapes().map(({ id, stored }) => [id, stored]));
    const changed = await request<Record<string, Stored>>('/api/editor/canvas', JSON.stringify({ shapes: Object.fromEntries(sent), ...task }));
    // What anyone has changed meanwhile is left alone.
    const ids = Object.keys(changed).filter((id) => this.#map.get(id) === sent.get(id));
    this.patch(ids, ({ id }) => changed[id]!);
  }

  #editable(ids: string[]): Shape[] {
    return ids.flatMap((id) => this.get(id) ?? []).filter(({ isFixed }) => !isFixed);
  }

  #insert(stored: Stored, id = newId()): string {
    this.#change(() => {
      this.#map.set(id, { ...stored, id });
      this.#order.push([id]);
    });
    return id;
  }

  #unlist(ids: Set<unknown>): void {
    const order = this.#order.toArray();
    for (let at = order.length - 1; at >= 0; at--) if (ids.has(order[at])) this.#order.delete(at);
  }

  #change(change: () => void): void {
    this.doc.transact(change, this);
  }
}

/** A path with new ends, whose first and last runs stay level or upright. */
function stretched(path: Point[], start: Point, end: Point): Point[] {
  const points = [start, ...path.slice(1, -1), end];
  for (const [tip, next] of path.length > 2 ? [[0, 1], [path.length - 1, path.length - 2]] as const : []) {
    const axis = (['x', 'y'] as const).find((it) => Math.abs(path[tip]![it] - path[next]![it]) < 0.01);
    if (axis) points[next] = { ...points[next]!, [axis]: points[tip]![axis] };
  }
  return points;
}
