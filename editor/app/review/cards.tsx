// A thread and a suggestion, wherever they are shown.

import { Check, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';

import { IconButton } from '../ui/controls';
import { Form, attempt } from '../ui/overlays';
import { Byline } from './Byline';
import { Changes } from './Changes';
import { type Suggestion, type Thread, useReview } from './review';

/** `children` say where it is. */
export function ThreadCard({ thread, children }: { thread: Thread; children?: ReactNode }): ReactNode {
  const [[review, { active }], { id: threadId, resolved, comments }] = [useReview(), thread];
  const [isActive, { mayEdit }] = [active === threadId, review.link.state];
  const activate = (): unknown => isActive || review.change({ active: threadId });
  const resolve = (): unknown => attempt(() => review.act('resolve_comment', { threadId, reopen: Boolean(resolved) }));
  return (
    <article className={`card thread${isActive ? ' active' : ''}`} data-card={threadId} aria-label="Comment" onClick={activate} onFocus={activate}>
      {children}
      {comments.map(({ id, text, ...signature }) => <p key={id}><Byline {...signature} />{text}</p>)}
      {mayEdit && <IconButton icon={resolved ? RotateCcw : Check} label={resolved ? 'Reopen' : 'Resolve'} onClick={resolve} />}
      {resolved && <small>Resolved by {resolved.agent ?? resolved.author}</small>}
      {mayEdit && isActive && !resolved && (
        <Form<'text'> act={({ text }) => review.act('reply_to_comment', { threadId, text })}>
          <input name="text" aria-label="Reply" placeholder="Reply" autoComplete="off" required />
        </Form>
      )}
    </article>
  );
}

export function SuggestionCard({ suggestion: { id: suggestionId, changes, ...signature } }: { suggestion: Suggestion }): ReactNode {
  const [review] = useReview();
  return (
    <article className="card suggestion" aria-label="Suggestion">
      <header>
        <Byline {...signature} />
        {review.link.state.mayEdit && (
          <>
            <button type="button" onClick={() => attempt(() => review.act('reject_suggestion', { suggestionId }))}>Reject</button>
            <button type="button" className="primary" onClick={() => attempt(() => review.merge('accept_suggestion', { suggestionId }, 'Accept'))}>Accept</button>
          </>
        )}
      </header>
      <Changes changes={changes} />
    </article>
  );
}
