// The look of what is selected, and what else can be done with it.

import { ArrowLeftRight, BringToFront, Copy, CornerDownRight, MessageSquarePlus, Pencil, SendToBack, Smile, Spline, SquareDashed, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';

import { IconButton, PALE, STRONG, Swatches, moveFocus } from '../ui/controls';
import { attempt, closeDialog, openDialog } from '../ui/overlays';
import type { Shape, Stored } from './shape';
import type { Sheet } from './sheet';

interface Props {
  sheet: Sheet;
  /** In the order in which they were selected. */
  shapes: Shape[];
  select: (ids: string[]) => void;
  label: (id: string) => void;
  comment: (id: string) => void;
}

export function Inspector({ sheet, shapes, select, label, comment }: Props): ReactNode {
  const of = (...forms: string[]): Shape[] => shapes.filter(({ form, isFixed }) => !isFixed && forms.includes(form));
  const [ids, bodies, lines, solids] = [shapes.map(({ id }) => id), of('box', 'ellipse'), of('line'), shapes.filter(({ form }) => form !== 'line')];
  const set = (targets: Shape[], keys: Stored): void => sheet.patch(targets.map(({ id }) => id), () => keys);
  const allHave = (targets: Shape[], key: string, value: unknown): boolean => targets.every(({ stored }) => stored[key] === value);
  const [stroked, isOrthogonal, isTwoWay] = [[...bodies, ...lines], allHave(lines, 'routingMode', 'orthogonal'), allHave(lines, 'startArrow', true)];
  const isDashed = allHave(stroked, 'lineStyle', 'dashed');

  const pickIcon = async (): Promise<void> => {
    const { IconPicker } = await import('./icons');
    openDialog('Icon', <IconPicker choose={(iconId) => (set(bodies, { iconId }), closeDialog())} />);
  };
  const reroute = (): void => {
    set(lines, { routingMode: isOrthogonal ? 'straight' : 'orthogonal' });
    void sheet.route(lines.map(({ id }) => id));
  };

  if (shapes.every(({ isFixed }) => isFixed)) return <p className="inspector floating quiet">This is locked, or was made by another editor. It stays as it is.</p>;
  return (
    <section className="inspector floating" aria-label="Selection" onKeyDown={moveFocus}>
      {bodies.length > 0 && <Swatches label="Fill" swatches={PALE} choose={(fill) => set(bodies, { fill: fill ?? 'transparent', labelColor: 'auto' })} />}
      {stroked.length > 0 && <Swatches label="Line" swatches={STRONG} choose={(stroke) => set(stroked, { stroke: stroke ?? 'auto' })} />}
      <Swatches
        label="Words"
        swatches={STRONG}
        choose={(colour) => sheet.patch(ids, ({ form }) => ({ [form === 'text' ? 'fill' : 'labelColor']: colour ?? 'auto' }))}
      />
      <div>
        {shapes.length === 1 && <IconButton icon={Pencil} label="Edit the label" onClick={() => label(ids[0]!)} />}
        {shapes.length === 1 && <IconButton icon={MessageSquarePlus} label="Add a comment" onClick={() => comment(ids[0]!)} />}
        {bodies.length > 0 && <IconButton icon={Smile} label="Choose an icon" onClick={() => attempt(pickIcon)} />}
        {stroked.length > 0 && <IconButton icon={SquareDashed} label="Dashed" isOn={isDashed} onClick={() => set(stroked, { lineStyle: isDashed ? 'solid' : 'dashed' })} />}
        {lines.length > 0 && <IconButton icon={CornerDownRight} label="Right angles" isOn={isOrthogonal} onClick={reroute} />}
        {lines.length > 0 && (
          <IconButton icon={ArrowLeftRight} label="Both ways" isOn={isTwoWay} onClick={() => set(lines, { startArrow: !isTwoWay, startArrowStyle: isTwoWay ? 'none' : 'triangle' })} />
        )}
        {solids.length === 2 && <IconButton icon={Spline} label="Connect the two" onClick={() => select([sheet.connect(solids)])} />}
        <IconButton icon={BringToFront} label="Bring to the front" onClick={() => sheet.restack(ids, true)} />
        <IconButton icon={SendToBack} label="Send to the back" onClick={() => sheet.restack(ids, false)} />
        <IconButton icon={Copy} label="Duplicate" onClick={() => select(sheet.duplicate(ids))} />
        <IconButton icon={Trash2} label="Delete" onClick={() => sheet.remove(ids)} />
      </div>
    </section>
  );
}
