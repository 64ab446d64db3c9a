import '@xyflow/react/base.css';
import './canvas.css';

import { Background, type OnNodesChange, ReactFlow, ReactFlowProvider, ViewportPortal, useReactFlow } from '@xyflow/react';
import { MessageSquare } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from 'react';

import { type Visitor, useHash, useRoots, useVisitors } from '../document/hooks';
import type { DocumentLink } from '../document/link';
import type { Page } from '../document/lists';
import { type Thread, useReview } from '../review/review';
import { Inspector } from './Inspector';
import { CanvasContext, type FlowNode, type ShapeData, ShapeNode, frameOf } from './ShapeNode';
import { FIT, Sketch, TOOLS, type Tool, Tools } from './Tools';
import type { Rect } from './geometry';
import type { Shape } from './shape';
import { Sheet } from './sheet';

interface Props {
  link: DocumentLink;
  page: Page;
  mayEdit: boolean;
}

const NODE_TYPES = { shape: ShapeNode };
const MIDDLE_AND_RIGHT_BUTTONS = [1, 2];
const MULTIPLE = ['Shift', 'Meta', 'Control'];
const ROUTING_PAUSE = 120;
const POINTER_PAUSE = 50;

export function CanvasPage(props: Props): ReactNode {
  return <ReactFlowProvider><Canvas {...props} /></ReactFlowProvider>;
}

/** A node stays the same object while nothing about it changes, so that it is not drawn again. */
function nodeFor(old: FlowNode | undefined, data: ShapeData, selected: boolean, mayEdit: boolean): FlowNode {
  if (old?.selected === selected && Object.keys(data).every((key) => old.data[key] === data[key])) return old;
  const { shape } = data;
  const { x, y, width, height } = frameOf(shape);
  const isAttached = Boolean(shape.stored.startShapeId || shape.stored.endShapeId);
  return {
    id: shape.id,
    type: 'shape',
    className: shape.form,
    ariaLabel: `${String(shape.stored.type)} ${shape.text}`,
    draggable: mayEdit && !shape.isFixed && !isAttached,
    position: { x, y },
    measured: { width, height },
    width,
    height,
    selected,
    data,
  };
}

function Canvas({ link, page, mayEdit }: Props): ReactNode {
  const [sheet] = useState(() => new Sheet(link.doc, page.id));
  const [shapes, visitors, flow] = [useRoots(link.doc, sheet.roots, () => sheet.shapes()), useVisitors(link), useReactFlow()];
  const [[chosen, select], [labelling, label]] = [useState<string[]>([]), useState<string>()];
  const [tool, choose] = useState<Tool>(mayEdit ? 'select' : 'pan');
  const [isFitting] = useState(shapes.length > 0);
  const selection = chosen.flatMap((id) => sheet.get(id) ?? []);
  const selected = new Set(selection.map(({ id }) => id));
  const point = usePointer(link, page, chosen);
  const [known, routing] = [useRef(new Map<string, FlowNode>()), useRef(0)];
  const [[review, { threads }], hash] = [useReview(), useHash()];
  useEffect(() => () => sheet.history.destroy(), [sheet]);
  useEffect(() => void (sheet.get(hash) && select([hash])), [hash]);

  const here = visitors.filter(({ pointer }) => pointer?.page === page.id);
  const halos = new Map(visitors.flatMap((it) => (it.changed ?? (here.includes(it) ? it.pointer!.selection : [])).map((id) => [id, it.colour])));
  const nodes = shapes.map((shape) => {
    const [{ id, isFixed }, halo] = [shape, halos.get(shape.id)];
    const data = { shape, halo, hasHandles: mayEdit && !isFixed && selected.size === 1 && selected.has(id), isLabelling: labelling === id };
    return nodeFor(known.current.get(id), data, selected.has(id), mayEdit);
  });
  known.current = new Map(nodes.map((node) => [node.id, node]));

  const hear: OnNodesChange<FlowNode> = (changes) => {
    const rects = new Map<string, Rect>();
    let isUnderWay = false;
    for (const change of changes) {
      if (change.type === 'select') select((ids) => [...ids.filter((id) => id !== change.id), ...(change.selected ? [change.id] : [])]);
      const isPlacing = change.type === 'position' || (change.type === 'dimensions' && change.resizing !== undefined);
      const shape = isPlacing && sheet.get(change.id);
      if (!isPlacing || !shape) continue;
      const [frame, { rect }] = [frameOf(shape), shape];
      const place = change.type === 'position' ? change.position && { x: change.position.x + rect.x - frame.x, y: change.position.y + rect.y - frame.y } : change.dimensions;
      rects.set(shape.id, { ...(rects.get(shape.id) ?? rect), ...place });
      isUnderWay ||= Boolean(change.type === 'position' ? change.dragging : change.resizing);
    }
    if (rects.size === 0) return;
    sheet.place(rects);
    clearTimeout(routing.current);
    if (!isUnderWay) routing.current = setTimeout(() => sheet.route([...rects.keys()]), ROUTING_PAUSE);
  };
  const comment = (shapeId: string): void => review.comment({ pageId: page.id, shapeId });
  const startLabelling = (id: string): void => void (mayEdit && !sheet.get(id)?.isFixed && label(id));
  const made = (id: string): void => {
    select([id]);
    choose('select');
    if (sheet.get(id)?.form !== 'line') label(id);
  };

  const press = (event: KeyboardEvent): void => {
    const [key, ids] = [`${event.ctrlKey || event.metaKey ? 'mod ' : ''}${event.key.toLowerCase()}`, [...selected]];
    const isOnShape = selected.size === 1 && (event.target as HTMLElement).dataset.id === ids[0];
    const actions: Record<string, (() => unknown) | false> = {
      ...Object.fromEntries(TOOLS.map(([name, , letter]) => [letter.toLowerCase(), () => choose(name)])),
      'mod z': () => (event.shiftKey ? sheet.history.redo() : sheet.history.undo()),
      'mod y': () => sheet.history.redo(),
      'mod a': () => select(shapes.map(({ id }) => id)),
      'mod d': () => select(sheet.duplicate(ids)),
      delete: () => sheet.remove(ids),
      backspace: () => sheet.remove(ids),
      enter: isOnShape && (() => startLabelling(ids[0]!)),
      escape: tool !== 'select' && (() => choose('select')),
    };
    const action = mayEdit && actions[key];
    if (!action) return;
    event.preventDefault();
    // What had the focus may be about to go.
    if (key !== 'enter') (event.currentTarget as HTMLElement).focus();
    action();
  };
  const context = useMemo(() => ({ sheet, stopLabelling: () => label(undefined) }), [sheet]);

  return (
    <CanvasContext value={context}>
      <div
        className="canvas"
        tabIndex={-1}
        onKeyDown={press}
        onKeyDownCapture={({ repeat }) => repeat || labelling || sheet.beginStep()}
        onPointerDownCapture={() => sheet.beginStep()}
        onPointerMove={({ clientX: x, clientY: y }) => point(flow.screenToFlowPosition({ x, y }))}
      >
        <Tools {...{ link, page, sheet, mayEdit, tool, choose, made }} selected={[...selected]} />
        {mayEdit && selection.length > 0 && <Inspector sheet={sheet} shapes={selection} select={select} label={startLabelling} comment={comment} />}
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          onNodesChange={hear}
          onNodeDoubleClick={(_, { id }) => startLabelling(id)}
          nodesDraggable={mayEdit}
          panOnDrag={tool === 'pan' || MIDDLE_AND_RIGHT_BUTTONS}
          selectionOnDrag={tool === 'select'}
          panOnScroll
          zoomOnDoubleClick={false}
          elevateNodesOnSelect={false}
          deleteKeyCode={null}
          multiSelectionKeyCode={MULTIPLE}
          selectionKeyCode={null}
          minZoom={0.05}
          maxZoom={4}
          fitView={isFitting}
          fitViewOptions={FIT}
          forceColorMode="light"
        >
          <Background gap={20} color="#c5ccd6" />
          <ViewportPortal>
            {threads.map((it) => it.pageId === page.id && !it.resolved && <Bubble key={it.id} thread={it} shape={sheet.get(it.shapeId ?? '')} />)}
            {here.map((visitor) => <Pointer key={visitor.client} {...visitor} />)}
          </ViewportPortal>
        </ReactFlow>
        {tool !== 'select' && tool !== 'pan' && <Sketch sheet={sheet} form={tool} made={made} />}
      </div>
    </CanvasContext>
  );
}

function Bubble({ thread: { id, comments }, shape }: { thread: Thread; shape?: Shape }): ReactNode {
  const [[review], frame] = [useReview(), shape && frameOf(shape)];
  const show = (): void => review.change({ active: id, panel: 'Comments' });
  return frame && (
    <button type="button" className="bubble nopan" aria-label="Show the comment" style={{ left: frame.x + frame.width, top: frame.y }} onClick={show}>
      <MessageSquare size={12} aria-hidden />
      {comments.length}
    </button>
  );
}

function Pointer({ name, colour, pointer }: Visitor): ReactNode {
  return pointer && Number.isFinite(pointer.x) && <span className="pointer" style={{ left: pointer.x, top: pointer.y, background: colour }}>{name}</span>;
}

/** Tells the others what is selected, and returns the function that tells them where the pointer is. */
function usePointer({ provider: { awareness } }: DocumentLink, page: Page, selection: string[]): (point: object) => void {
  const last = useRef(0);
  const announce = (change: object): void => awareness.setLocalStateField('pointer', { ...awareness.getLocalState()?.pointer, page: page.id, ...change });
  // A state has a limit on its size.
  useEffect(() => announce({ selection: selection.slice(0, 200) }), [selection]);
  useEffect(() => () => awareness.setLocalStateField('pointer', null), [awareness]);
  return (point) => {
    if (Date.now() - last.current < POINTER_PAUSE) return;
    last.current = Date.now();
    announce(point);
  };
}
