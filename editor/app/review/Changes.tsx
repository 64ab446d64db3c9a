import { diffWordsWithSpace } from 'diff';
import { type ReactNode, memo } from 'react';

import type { Change } from './review';

/** In characters: how much unchanged text is shown beside a change. */
const CONTEXT = 70;

function shortened(text: string, isFirst: boolean, isLast: boolean): string {
  if (text.length < 3 * CONTEXT) return text;
  return `${isFirst ? '' : text.slice(0, CONTEXT)} … ${isLast ? '' : text.slice(-CONTEXT)}`;
}

const Words = memo(({ before, after }: { before: string; after: string }): ReactNode => {
  const parts = diffWordsWithSpace(before, after, { timeout: 200 });
  if (!parts) return <><del>{before}</del><ins>{after}</ins></>;
  return parts.map(({ value, added, removed }, at) => {
    if (added) return <ins key={at}>{value}</ins>;
    return removed ? <del key={at}>{value}</del> : shortened(value, at === 0, at === parts.length - 1);
  });
});

function labelOf({ kind, change, id }: Change): string | undefined {
  if (kind === 'block') return change === 'moved' ? 'Moved' : undefined;
  if (id === undefined) return `The order of ${kind}s`;
  return kind === 'property' ? id : kind;
}

export function Changes({ changes }: { changes: Change[] }): ReactNode {
  return (
    <ul className="changes">
      {changes.map((change, at) => (
        <li key={at}>
          {labelOf(change) && <small>{labelOf(change)}</small>}
          <Words before={change.before ?? ''} after={change.after ?? ''} />
        </li>
      ))}
      {changes.length === 0 && <li className="quiet">Nothing differs.</li>}
    </ul>
  );
}
