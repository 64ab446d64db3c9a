// Whether the document is saved, and who is in it.

import { Bot, Check, CloudOff, CloudUpload, Eye, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

import { useVisitors } from './hooks';
import type { DocumentLink, LinkState, Problem } from './link';

const MOST_SHOWN = 6;

function describe({ isOnline, isSaved, mayEdit }: LinkState): [LucideIcon, string] {
  if (!mayEdit) return isSaved ? [Eye, 'View only'] : [TriangleAlert, 'Not saved'];
  if (isOnline === false) return [CloudOff, isSaved ? 'Offline' : 'Offline, kept on this device'];
  if (!isSaved) return [CloudUpload, 'Saving…'];
  return isOnline ? [Check, 'Saved'] : [CloudUpload, 'Connecting…'];
}

export function SaveStatus(state: LinkState): ReactNode {
  const [Icon, text] = describe(state);
  const isAlarming = !state.isSaved && (state.isOnline === false || !state.mayEdit);
  // It changes with every key, which a screen reader should not read out.
  return (
    <span className={isAlarming ? 'status warning' : 'status'} role="status" aria-live={isAlarming ? 'polite' : 'off'} title={text}>
      <Icon size={15} aria-hidden />
      <span>{text}</span>
    </span>
  );
}

export function ProblemText({ problem: { text, remedy } }: { problem: Problem }): ReactNode {
  return <>{text} {remedy && <a href={location.href.split('#')[0]}>{remedy}</a>}</>;
}

export function Presence({ link }: { link: DocumentLink }): ReactNode {
  const visitors = Array.from(new Map(useVisitors(link).map((it) => [`${!it.changed} ${it.name}`, it])));
  visitors.sort(([a], [b]) => a.localeCompare(b));
  return (
    <ul className="presence" aria-label="Who is here">
      {visitors.slice(0, MOST_SHOWN).map(([key, { name, colour, changed }]) => (
        <li key={key} className={changed && 'agent'} style={{ background: colour }} title={name} aria-label={name}>
          {changed ? <><Bot size={15} aria-hidden /><span>{name}</span></> : Array.from(name)[0]}
        </li>
      ))}
      {visitors.length > MOST_SHOWN && <li>+{visitors.length - MOST_SHOWN}</li>}
    </ul>
  );
}
