// The canvas's toolbar, and the layer on which a new shape is drawn.

import { ViewportPortal, useReactFlow } from '@xyflow/react';
import {
  ArrowDown, ArrowRight, Circle, Download, FileCode, Grid2x2, Hand, Image, Maximize, MousePointer2, Network, Redo2, Spline, Square, Type, Undo2, ZoomIn, ZoomOut,
} from 'lucide-react';
import { type PointerEvent, type ReactNode, useState } from 'react';

import { download } from '../api';
import type { DocumentLink } from '../document/link';
import type { Page } from '../document/lists';
import { IconButton, Menu, MenuItem, moveFocus } from '../ui/controls';
import { Drawing } from './Drawing';
import { useDrag } from './ShapeNode';
import { type Point, type Rect, around, distance, enclosing } from './geometry';
import { BLANKS, type Form, keysForPath, keysForRect, understand } from './shape';
import type { Sheet } from './sheet';

export type Tool = 'select' | 'pan' | Form;

export const TOOLS = [
  ['select', 'Select', 'V', MousePointer2],
  ['pan', 'Pan', 'H', Hand],
  ['box', 'Rectangle', 'R', Square],
  ['ellipse', 'Ellipse', 'O', Circle],
  ['text', 'Text', 'T', Type],
  ['line', 'Connector', 'C', Spline],
] as const;

export const FIT = { padding: { x: '40px', top: '84px', bottom: '40px' }, maxZoom: 1.25 } as const;
const LEAST_DRAG = 8;

/** A click makes a shape of the usual size. */
const rectOf = (from: Point, to: Point): Rect => (distance(from, to) < LEAST_DRAG ? around(from, 140, 64) : enclosing([from, to]));

interface ToolsProps {
  link: DocumentLink;
  page: Page;
  sheet: Sheet;
  mayEdit: boolean;
  tool: Tool;
  selected: string[];
  choose: (tool: Tool) => void;
  made: (id: string) => void;
}

export function Tools({ link, page, sheet, mayEdit, tool, selected, choose, made }: ToolsProps): ReactNode {
  const flow = useReactFlow();
  const middle = (): Point => flow.screenToFlowPosition({ x: innerWidth / 2, y: innerHeight / 2 });
  // With no pointer to draw with, a shape goes in the middle.
  const press = (chosen: Tool, isByKeyboard: boolean): void =>
    isByKeyboard && (chosen === 'box' || chosen === 'ellipse' || chosen === 'text') ? made(sheet.add(chosen, rectOf(middle(), middle()))) : choose(chosen);
  const arrange = (manner: object) => async () => {
    await sheet.arrange(selected, manner);
    requestAnimationFrame(() => void flow.fitView(FIT));
  };
  const exportAs = (format: 'png' | 'svg') => async () => {
    const { svg, base64 } = await link.call<{ svg?: string; base64: string }>('render_page', { pageId: page.id, format, maxSize: 4000 });
    download(`${page.name}.${format}`, new Blob([svg ?? Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))]));
  };

  return (
    <div className="toolbar floating" role="toolbar" aria-label="Canvas" onKeyDown={moveFocus}>
      {mayEdit && (
        <>
          {TOOLS.map(([name, label, key, icon]) => (
            <IconButton key={name} icon={icon} label={label} title={`${label} (${key})`} isOn={tool === name} onClick={({ detail }) => press(name, detail === 0)} />
          ))}
          <hr />
          <Menu icon={Network} label="Arrange">
            <MenuItem icon={ArrowDown} label="From top to bottom" run={arrange({ layout: 'layered', direction: 'down' })} />
            <MenuItem icon={ArrowRight} label="From left to right" run={arrange({ layout: 'layered', direction: 'right' })} />
            <MenuItem icon={Grid2x2} label="In a grid" run={arrange({ layout: 'grid' })} />
          </Menu>
          <IconButton icon={Undo2} label="Undo" onClick={() => sheet.history.undo()} />
          <IconButton icon={Redo2} label="Redo" onClick={() => sheet.history.redo()} />
          <hr />
        </>
      )}
      <IconButton icon={ZoomOut} label="Zoom out" onClick={() => flow.zoomOut()} />
      <IconButton icon={ZoomIn} label="Zoom in" onClick={() => flow.zoomIn()} />
      <IconButton icon={Maximize} label="Show all" onClick={() => flow.fitView(FIT)} />
      <Menu icon={Download} label="Export">
        <MenuItem icon={Image} label="As PNG" run={exportAs('png')} />
        <MenuItem icon={FileCode} label="As SVG" run={exportAs('svg')} />
      </Menu>
    </div>
  );
}

export function Sketch({ sheet, form, made }: { sheet: Sheet; form: Form; made: (id: string) => void }): ReactNode {
  const [flow, drag, [ends, setEnds]] = [useReactFlow(), useDrag(), useState<[Point, Point]>()];
  const start = (event: PointerEvent): void => {
    const from = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    event.preventDefault();
    drag(event, (to, isDone) => {
      setEnds(isDone ? undefined : [from, to]);
      if (isDone && form !== 'line') made(sheet.add(form, rectOf(from, to)));
      else if (isDone && distance(from, to) >= LEAST_DRAG) made(sheet.connect([from, to].map((point) => sheet.solidAt(point) ?? point)));
    });
  };
  const preview = ends && (form === 'line' ? { ...BLANKS.line, ...keysForPath(ends) } : { ...BLANKS[form], ...keysForRect(form, enclosing(ends)) });
  return (
    <>
      <div className="sketch" onPointerDown={start} />
      <ViewportPortal>{preview && <svg className="preview"><Drawing shape={understand('', preview)} /></svg>}</ViewportPortal>
    </>
  );
}
