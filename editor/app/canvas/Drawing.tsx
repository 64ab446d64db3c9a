// One shape as SVG, in the page's coordinates, as `render_page` draws it.

import { type ReactNode, type SVGProps, Suspense, lazy } from 'react';

import { LINE, PAPER, contrasting, paint } from './colour';
import { type Point, centreOf, distance, towards, turned } from './geometry';
import { type Shape, clamp, enclosesLabel, labelOf, numberOf, roomsOf } from './shape';
import { FONT, LEADING } from './text';

const CORNER = 7;
const Icon = lazy(() => import('./icons').then((module) => ({ default: module.Icon }), () => ({ default: () => null })));

const at = ({ x, y }: Point): string => `${x} ${y}`;
const strokeWidthOf = ({ stored }: Shape): number => clamp(numberOf(stored.strokeWidth, 2), 0, 200);
const fillOf = (shape: Shape): string => (enclosesLabel(shape) && shape.form !== 'text' ? paint(shape.stored.fill, PAPER) : 'none');
const inkOf = (shape: Shape): string => paint(String(shape.stored[shape.form === 'text' ? 'fill' : 'labelColor']), contrasting(fillOf(shape)));

function strokeOf(shape: Shape): Pick<SVGProps<SVGElement>, 'stroke' | 'strokeWidth' | 'strokeDasharray'> {
  const [strokeWidth, isBroken] = [strokeWidthOf(shape), ['dashed', 'dotted'].includes(String(shape.stored.lineStyle))];
  return { stroke: paint(shape.stored.stroke, LINE), strokeWidth, strokeDasharray: isBroken ? 2 + 2 * strokeWidth : undefined };
}

export function Drawing({ shape }: { shape: Shape }): ReactNode {
  const { form, stored, rect, icon } = shape;
  const degrees = form === 'line' ? 0 : (numberOf(stored.rotation, 0) * 180) / Math.PI;
  return (
    <g opacity={clamp(numberOf(stored.opacity, 1), 0, 1)} transform={degrees ? `rotate(${degrees} ${at(centreOf(rect))})` : undefined} strokeLinejoin="round">
      {form === 'line' ? <Connector shape={shape} /> : <Outline shape={shape} />}
      {icon && form !== 'line' && <Suspense><Icon id={icon.id} {...roomsOf(shape)[0]} color={inkOf(shape)} /></Suspense>}
      <Label shape={shape} />
    </g>
  );
}

function Outline({ shape }: { shape: Shape }): ReactNode {
  const { form, rect, stored } = shape;
  const [style, { x, y }] = [{ fill: fillOf(shape), ...strokeOf(shape) }, centreOf(rect)];
  if (form === 'text' || !enclosesLabel(shape)) return null;
  if (form === 'ellipse') return <ellipse cx={x} cy={y} rx={rect.width / 2} ry={rect.height / 2} {...style} />;
  return <rect {...rect} rx={clamp(numberOf(stored.cornerRadius, 0), 0, Math.min(rect.width, rect.height) / 2)} {...style} />;
}

function Label({ shape }: { shape: Shape }): ReactNode {
  const { form, fontSize, rect: room, stored } = shape;
  const [rect, wrapped] = labelOf(shape) ?? [];
  if (!rect || !wrapped) return null;
  const [centre, align, place] = [centreOf(rect), form === 'text' && stored.textAlign, form === 'text' && stored.verticalAlign];
  const [x, textAnchor] = align === 'left' ? [room.x, 'start' as const] : align === 'right' ? [room.x + room.width, 'end' as const] : [centre.x, 'middle' as const];
  const top = place === 'top' ? room.y : place === 'bottom' ? room.y + room.height - wrapped.height : centre.y - wrapped.height / 2;
  const style = { x, textAnchor, fontSize, fontFamily: FONT, fill: inkOf(shape) };
  return (
    <>
      {form === 'line' && <rect {...rect} rx={3} fill={PAPER} />}
      {wrapped.lines.map((line, index) => <text key={index} y={top + fontSize * (LEADING * (index + 0.5) + 0.36)} {...style}>{line}</text>)}
    </>
  );
}

function Connector({ shape }: { shape: Shape }): ReactNode {
  const [{ path, stored }, stroke] = [shape, strokeOf(shape)];
  const [points, length, last] = [[...path], 7 + 1.5 * strokeWidthOf(shape), path.length - 1];
  const heads = ([['start', 0, 1], ['end', last, last - 1]] as const).map(([end, index, before]) => {
    const style = stored[`${end}ArrowStyle`] ?? (stored[`${end}Arrow`] === true ? 'triangle' : 'none');
    const [tip, back] = [path[index]!, (share: number) => towards(path[index]!, path[before]!, length * share)];
    const [a, b] = [0.42, -0.42].map((radians) => at(turned(back(1.09), tip, radians)));
    const barbs = `M${a}L${at(tip)}L${b}`;
    if (style === 'none') return null;
    if (style === 'open') return <path key={end} d={barbs} fill="none" {...stroke} strokeDasharray={undefined} />;
    // A blunt line would show beside a sharp tip.
    points[index] = back(0.7);
    return <path key={end} d={`${barbs}${style === 'diamond' ? `L${at(back(2))}` : ''}Z`} fill={stroke.stroke} />;
  });
  const d = course(points, stored.routingMode === 'curved' ? Infinity : CORNER);
  return (
    <>
      <path className="reach" d={d} />
      <path d={d} fill="none" {...stroke} />
      {heads}
    </>
  );
}

/** Path data, with corners rounded. */
function course(path: Point[], radius: number): string {
  const corners = path.slice(1, -1).map((corner, index) => {
    const [from, to] = [path[index]!, path[index + 2]!].map((next) => at(towards(corner, next, Math.min(radius, distance(corner, next) / 2))));
    return `L${from}Q${at(corner)} ${to}`;
  });
  return `M${at(path[0]!)}${corners.join('')}L${at(path.at(-1)!)}`;
}
