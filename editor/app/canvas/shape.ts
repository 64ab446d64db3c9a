// What a stored shape means, by the same rules as the relay's pictures. A key that is missing or of
// the wrong type reads as its default.

import { isObject } from '../document/lists';
import { type Point, type Rect, along, around, centreOf, enclosing, grown } from './geometry';
import { type Wrapped, wrap, wrapFreely } from './text';

export type Stored = Record<string, unknown>;
export type Form = 'box' | 'ellipse' | 'text' | 'line';

export interface Shape {
  id: string;
  stored: Stored;
  form: Form;
  /** Its box, or the bounds of its path. */
  rect: Rect;
  /** A line's. */
  path: Point[];
  text: string;
  fontSize: number;
  icon?: { id: string; mode: unknown; size: number };
  /** Whether it is locked, or of a type that some other editor has made. */
  isFixed: boolean;
}

const PADDING = 4;
const ICON_GAP = 10;
const FORMS = new Map<unknown, Form>([['rectangle', 'box'], ['file', 'box'], ['ellipse', 'ellipse'], ['text', 'text'], ['connector', 'line'], ['line', 'line']]);

export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);
export const numberOf = (value: unknown, usual: number): number => (Number.isFinite(value) ? clamp(value as number, -1e9, 1e9) : usual);
const pointOf = (x: unknown, y: unknown): Point => ({ x: numberOf(x, 0), y: numberOf(y, 0) });

export function understand(id: string, stored: Stored): Shape {
  const [form, length] = [FORMS.get(stored.type) ?? 'box', (key: string, usual: number) => Math.abs(numberOf(stored[key], usual))];
  const [start, bends] = [pointOf(stored.x, stored.y), stored.routingMode !== 'straight' && Array.isArray(stored.waypoints) ? stored.waypoints : []];
  const path = form === 'line' ? [start, ...bends.filter(isObject).map(({ x, y }) => pointOf(x, y)), pointOf(stored.x2, stored.y2)] : [];
  const [width, height] = form === 'ellipse' ? [2 * length('radiusX', 50), 2 * length('radiusY', 40)] : [length('width', 100), length('height', 80)];
  const words = form === 'text' ? [stored.text, stored.content] : [stored.label, stored.fileName];
  return {
    id,
    stored,
    form,
    path,
    rect: form === 'line' ? enclosing(path) : around(start, width, height),
    text: words.find((it) => typeof it === 'string') ?? '',
    fontSize: clamp(form === 'text' ? length('fontSize', 16) : length('labelFontSize', 14), 1, 1000),
    icon: typeof stored.iconId === 'string' && stored.iconId ? { id: stored.iconId, mode: stored.iconDisplayMode, size: length('iconSize', 24) } : undefined,
    isFixed: stored.locked === true || !FORMS.has(stored.type),
  };
}

export const enclosesLabel = ({ form, icon }: Shape): boolean => form !== 'line' && icon?.mode !== 'icon-only';

/** The part of its inside that is the icon's, and the part that is the label's. */
export function roomsOf({ form, rect, icon, text }: Shape): [Rect | undefined, Rect] {
  const centre = centreOf(rect);
  const inside = { text: rect, ellipse: around(centre, rect.width / Math.SQRT2, rect.height / Math.SQRT2) }[form as string] ?? grown(rect, -PADDING);
  const square = (middle: Point, side = icon!.size): Rect => around(middle, side, side);
  if (!icon) return [undefined, inside];
  if (icon.mode === 'icon-only') return [square(centre, Math.min(rect.width, rect.height)), inside];
  if (icon.mode === 'badge') return [square({ x: rect.x + rect.width, y: rect.y }), inside];
  if (!text) return [square(centre), inside];
  const taken = ICON_GAP + icon.size;
  return [square({ x: inside.x + taken - icon.size / 2, y: centre.y }), { ...inside, x: inside.x + taken, width: inside.width - taken }];
}

/** The place and the lines of its label. */
export function labelOf(shape: Shape): [Rect, Wrapped] | undefined {
  const { form, text, fontSize, rect, path, stored } = shape;
  if (!text.trim()) return undefined;
  if (enclosesLabel(shape)) {
    const [, room] = roomsOf(shape);
    const wrapped = wrap(text, fontSize, room.width);
    return [around(centreOf(room), wrapped.width, wrapped.height), wrapped];
  }
  const wrapped = wrapFreely(text, fontSize, 140);
  const [width, height] = [wrapped.width + 2 * PADDING, wrapped.height + 2];
  const beneath = { x: centreOf(rect).x, y: rect.y + rect.height + PADDING + height / 2 };
  return [around(form === 'line' ? along(path, clamp(numberOf(stored.labelPosition, 0.5), 0, 1)) : beneath, width, height), wrapped];
}

/** The keys that give a shape this box. */
export function keysForRect(form: Form, rect: Rect): Stored {
  const { width, height } = rect;
  return { ...centreOf(rect), ...(form === 'ellipse' ? { radiusX: width / 2, radiusY: height / 2 } : { width, height }) };
}

/** The keys that give a line this path. */
export function keysForPath(path: Point[]): Stored {
  return { ...path[0], x2: path.at(-1)!.x, y2: path.at(-1)!.y, waypoints: path.slice(1, -1) };
}

const COMMON = { rotation: 0, opacity: 1, locked: false, visible: true };
const BODY = { ...COMMON, fill: '#d9e8ff', stroke: '#2f72dd', strokeWidth: 1.5 };

/** New shapes, with every key that DocuShark's editor needs. */
export const BLANKS = {
  box: { ...BODY, type: 'rectangle', cornerRadius: 8 },
  ellipse: { ...BODY, type: 'ellipse' },
  text: {
    ...COMMON, type: 'text', text: 'Text', fontSize: 16, fontFamily: 'sans-serif', textAlign: 'left', verticalAlign: 'top',
    labelColor: 'auto', fill: 'auto', stroke: null, strokeWidth: 0,
  },
  line: {
    ...COMMON, type: 'connector', fill: null, stroke: 'auto', strokeWidth: 1.5, routingMode: 'orthogonal', startAnchor: 'center', endAnchor: 'center',
    startArrowStyle: 'none', endArrowStyle: 'triangle', startArrow: false, endArrow: true,
  },
};
