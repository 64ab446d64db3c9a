import { Bookmark, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';

import { IconButton } from '../ui/controls';
import { ask, attempt } from '../ui/overlays';
import { useAnswer } from '../ui/useAnswer';
import { Byline } from './Byline';
import { Changes } from './Changes';
import { type Change, type Signature, useReview } from './review';

interface Entry {
  id: string;
  at: number;
  authors: string[];
  agent?: string;
  operation?: string;
}

interface Listed {
  entries: Entry[];
  versions: (Signature & { id: string; name: string })[];
  cursor?: string;
}

const [PAGE_LENGTH, LONGEST_LIST, PAUSE] = [50, 1000, 400];

const DEEDS: Record<string, string> = {
  create_document: 'Created the document',
  accept_suggestion: 'Accepted a suggestion',
  revert: 'Undid or went back',
  set_prose: 'Rewrote text',
  edit_text: 'Edited text',
  generate_diagram: 'Drew a diagram',
  batch: 'Made several changes',
};

function deedOf({ operation, authors }: Entry): string {
  if (operation) return DEEDS[operation] ?? operation.replaceAll('_', ' ');
  return authors.length > 0 ? 'Edited' : 'All that is older';
}

function Diff({ of }: { of: object }): ReactNode {
  const [{ link }] = useReview();
  const { value, error } = useAnswer(() => link.call<{ changes: Change[]; cursor?: string }>('get_diff', of), [JSON.stringify(of)]);
  if (!value) return <p className="quiet">{error ?? 'Comparing…'}</p>;
  return <><Changes changes={value.changes} />{value.cursor && <p className="quiet">These are only the first changes.</p>}</>;
}

export function History(): ReactNode {
  const [[review], [limit, setLimit], [opened, open], [changes, setChanges]] = [useReview(), useState(PAGE_LENGTH), useState<string>(), useState(0)];
  const [{ link }, refresh] = [review, (): void => setChanges((count) => count + 1)];
  useEffect(() => (link.doc.on('update', refresh), () => link.doc.off('update', refresh)), [link]);
  const { value, error } = useAnswer(() => link.saved().then(() => link.call<Listed>('list_history', { limit })), [limit, changes], changes && PAUSE);
  if (!value) return <p className="quiet">{error}</p>;

  const { mayEdit } = link.state;
  const name = (): void => ask(['Name this version', 'Save'], { name: { label: 'Name' } }, (answers) => review.act('save_version', answers).then(refresh));
  const forget = (version: string): void =>
    ask(['Delete this version?', 'Delete', 'It cannot be brought back.'], {}, () => review.act('delete_version', { version }).then(refresh));
  const goBack = (to: string): void =>
    ask(['Go back to this?', 'Go back', 'Everything since is taken out, for everyone. You can undo that here too.'], {}, () => review.act('revert', { to }));
  /** A spell of typing that goes on keeps the start of its id. */
  const item = (id: string, summary: ReactNode, details: () => ReactNode): ReactNode => {
    const key = id.replace(/^(e\d+)-\d+$/, '$1');
    return (
      <li key={key} className="card">
        <button type="button" aria-expanded={opened === key} onClick={() => open(opened === key ? undefined : key)}>{summary}</button>
        {opened === key && details()}
      </li>
    );
  };

  return (
    <>
      {mayEdit && <button type="button" onClick={name}><Bookmark size={15} aria-hidden />Name this version</button>}
      <ul className="history" aria-label="Named versions">
        {value.versions.map(({ id, name: title, ...signature }) =>
          item(id, <><Byline {...signature} /><span><Bookmark size={13} aria-hidden /> {title}</span></>, () => (
            <>
              <small>What has changed since</small>
              <Diff key={value.entries[0]?.id} of={{ from: id }} />
              {mayEdit && <footer><button type="button" onClick={() => goBack(id)}>Go back to this</button><IconButton icon={Trash2} label="Delete" onClick={() => forget(id)} /></footer>}
            </>
          )),
        )}
      </ul>
      <ul className="history" aria-label="Changes">
        {value.entries.map((entry, at) =>
          item(entry.id, <><Byline author={entry.authors.join(', ')} agent={entry.agent} at={entry.at} /><span>{deedOf(entry)}</span></>, () => (
            <>
              <Diff of={{ entry: entry.id }} />
              {mayEdit && (
                <footer>
                  {(value.cursor || at < value.entries.length - 1) && (
                    <button type="button" className="primary" onClick={() => attempt(() => review.merge('revert', { entry: entry.id }, 'Undo'))}>Undo this change</button>
                  )}
                  {at > 0 && <button type="button" onClick={() => goBack(entry.id)}>Go back to this</button>}
                </footer>
              )}
            </>
          )),
        )}
      </ul>
      {value.cursor && limit < LONGEST_LIST && <button type="button" onClick={() => setLimit(limit + PAGE_LENGTH)}>Show more</button>}
    </>
  );
}
