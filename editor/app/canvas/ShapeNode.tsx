import { type Node, type NodeProps, NodeResizer, useReactFlow } from '@xyflow/react';
import { type PointerEvent, type ReactNode, createContext, memo, use } from 'react';

import { fileAddress } from '../prose/files';
import { Drawing } from './Drawing';
import { type Point, type Rect, along, around, centreOf, grown } from './geometry';
import { type Shape, labelOf } from './shape';
import type { Sheet } from './sheet';

export interface ShapeData extends Record<string, unknown> {
  shape: Shape;
  /** Whether it is the only one selected, and can be changed. */
  hasHandles: boolean;
  isLabelling: boolean;
  /** The colour of whoever else has selected or changed it. */
  halo?: string;
}

export type FlowNode = Node<ShapeData>;

export const CanvasContext = createContext<{ sheet: Sheet; stopLabelling: () => void } | null>(null);

/** The area of its node. A level line has no height of its own. */
export const frameOf = ({ form, rect }: Shape): Rect => (form === 'line' ? grown(rect, 8) : rect);

/** Follows a pointer that has just gone down, and says where it is on the page until it comes up. */
export function useDrag(): (event: PointerEvent, follow: (point: Point, isDone: boolean) => void) => void {
  const flow = useReactFlow();
  return (down, follow) => {
    const over = new AbortController();
    const hear = ({ clientX: x, clientY: y, type }: globalThis.PointerEvent): void => {
      if (type !== 'pointermove') over.abort();
      follow(flow.screenToFlowPosition({ x, y }), type !== 'pointermove');
    };
    down.stopPropagation();
    for (const type of ['pointermove', 'pointerup', 'pointercancel'] as const) addEventListener(type, hear, { signal: over.signal });
  };
}

export const ShapeNode = memo(({ data: { shape, hasHandles, isLabelling, halo } }: NodeProps<FlowNode>): ReactNode => {
  const { x, y, width, height } = frameOf(shape);
  const address = shape.stored.type === 'file' && fileAddress(shape.stored.blobRef);
  return (
    <>
      <svg className={shape.form} viewBox={`${x} ${y} ${width || 1} ${height || 1}`} width={width || 1} height={height || 1} aria-hidden>
        {halo && shape.form !== 'line' && <rect className="halo" {...grown(shape.rect, 5)} rx={8} stroke={halo} />}
        <Drawing shape={shape} />
        {hasHandles && shape.form === 'line' && <Ends shape={shape} />}
      </svg>
      {address && <a className="nodrag attachment" href={address} download={String(shape.stored.fileName)}>Download</a>}
      {hasHandles && shape.form !== 'line' && <NodeResizer minWidth={16} minHeight={16} />}
      {isLabelling && <LabelEditor shape={shape} />}
    </>
  );
});

function Ends({ shape: { id, path } }: { shape: Shape }): ReactNode {
  const [{ sheet }, drag] = [use(CanvasContext)!, useDrag()];
  return (['start', 'end'] as const).map((end, at) => {
    const { x, y } = path.at(-at)!;
    return <circle key={end} className="nodrag nopan end" cx={x} cy={y} r={6} onPointerDown={(event) => drag(event, (...now) => sheet.moveEnd(id, end, ...now))} />;
  });
}

function LabelEditor({ shape }: { shape: Shape }): ReactNode {
  const { sheet, stopLabelling } = use(CanvasContext)!;
  const [{ id, form, text, rect, path, fontSize }, frame] = [shape, frameOf(shape)];
  const centre = form === 'line' ? centreOf(labelOf(shape)?.[0] ?? around(along(path, 0.5), 0, 0)) : centreOf(rect);
  const box = around(centre, Math.max(form === 'line' ? 0 : rect.width, 150), Math.max(form === 'line' ? 0 : rect.height, 44));
  return (
    <textarea
      className="nodrag nopan nowheel"
      aria-label="Label"
      ref={focus}
      value={text}
      style={{ left: box.x - frame.x, top: box.y - frame.y, width: box.width, height: box.height, fontSize }}
      onChange={({ target }) => sheet.patch([id], () => ({ [form === 'text' ? 'text' : 'label']: target.value }))}
      onBlur={stopLabelling}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (event.nativeEvent.isComposing || !(event.key === 'Escape' || (event.key === 'Enter' && !event.shiftKey))) return;
        event.preventDefault();
        event.currentTarget.parentElement?.focus();
      }}
    />
  );
}

function focus(input: HTMLTextAreaElement | null): void {
  input?.focus();
  input?.select();
}
