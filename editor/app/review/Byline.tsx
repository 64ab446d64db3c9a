import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';

import { shortTime } from '../ui/time';
import type { Signature } from './review';

export function Byline({ author, agent, at }: Signature): ReactNode {
  // The relay's own tokens act for nobody.
  const principal = agent && agent !== author && !author.startsWith('service:') && `for ${author}`;
  return (
    <span className="byline">
      {agent ? <b className="agent"><Bot size={14} aria-label="Agent" />{agent}</b> : <b>{author}</b>}
      {principal && <small>{principal}</small>}
      <time>{shortTime(at)}</time>
    </span>
  );
}
