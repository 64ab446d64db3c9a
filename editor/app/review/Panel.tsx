import './review.css';

import { History as HistoryIcon, MessageSquare, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';

import { IconButton } from '../ui/controls';
import { History } from './History';
import { SuggestionCard, ThreadCard } from './cards';
import { type ReviewState, type Thread, useReview } from './review';

export function PanelButtons(): ReactNode {
  const [review, { panel, threads, suggestions }] = useReview();
  const toggle = (name: ReviewState['panel']) => (): void => review.change({ panel: panel === name ? undefined : name });
  const waiting = threads.filter(({ resolved }) => !resolved).length + suggestions.length;
  return (
    <>
      <IconButton icon={MessageSquare} label="Comments" isOn={panel === 'Comments'} data-count={waiting || undefined} onClick={toggle('Comments')} />
      <IconButton icon={HistoryIcon} label="History" isOn={panel === 'History'} onClick={toggle('History')} />
    </>
  );
}

export function Panel(): ReactNode {
  const [review, { panel }] = useReview();
  if (!panel) return null;
  return (
    <aside className="panel" aria-label={panel}>
      <header>
        <h2>{panel}</h2>
        <IconButton icon={X} label="Close the panel" onClick={() => review.change({ panel: undefined })} />
      </header>
      {panel === 'History' ? <History /> : <Comments />}
    </aside>
  );
}

function Place({ pageId, blockId, shapeId, quote, detached }: Thread): ReactNode {
  if (!pageId) return null;
  const text = quote ?? 'On a shape';
  if (detached) return <s className="quote" title="This has been deleted.">{text}</s>;
  return <Link className="quote" href={`?${new URLSearchParams({ page: pageId })}#${blockId ?? shapeId ?? ''}`} replace>{text}</Link>;
}

function Comments(): ReactNode {
  const [review, { threads, suggestions, active }] = useReview();
  useEffect(() => void document.querySelector('.panel .active')?.scrollIntoView({ block: 'nearest' }), [active]);
  const cards = (isResolved: boolean): ReactNode[] =>
    threads.filter(({ resolved }) => Boolean(resolved) === isResolved).map((it) => <ThreadCard key={it.id} thread={it}><Place {...it} /></ThreadCard>);
  const resolved = cards(true);
  return (
    <>
      {review.link.state.mayEdit && <button type="button" onClick={() => review.comment({})}>Comment on the document</button>}
      {suggestions.map((it) => <SuggestionCard key={it.id} suggestion={it} />)}
      {cards(false)}
      {threads.length + suggestions.length === 0 && <p className="quiet">There are no comments yet. Select some words or a shape to start one.</p>}
      {resolved.length > 0 && <details><summary>{resolved.length} resolved</summary>{resolved}</details>}
    </>
  );
}
