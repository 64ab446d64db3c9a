import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

import { call, ownPath } from '../api';
import { Notice } from '../ui/Notice';
import { dateAndTime } from '../ui/time';
import { useAnswer } from '../ui/useAnswer';

interface Match {
  snippet: string;
  matched: string[];
  url: string;
}

interface Found {
  results: { id: string; name: string; folder: string; url: string; modifiedAt: number; matches: Match[] }[];
  cursor?: string;
  partial?: string;
}

const [MOST_SHOWN, PAUSE] = [40, 120];

function marked({ snippet, matched }: Match): ReactNode[] {
  const pattern = new RegExp(`(${matched.map((it) => it.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|')})`, 'i');
  return snippet.split(pattern).map((text, at) => (at % 2 ? <mark key={at}>{text}</mark> : text));
}

/** With no connection it shows its children, which go by titles alone. */
export function Results({ search, folder, children }: { search: string; folder: string; children: ReactNode }): ReactNode {
  // The last word may not be finished yet.
  const query = /[\p{L}\p{N}]{2}$/u.test(search) ? `${search}*` : search;
  const { value, error } = useAnswer(() => call<Found>('search', { query, folder, limit: MOST_SHOWN }), [query, folder], PAUSE);
  if (!value) return error && children;
  return (
    <>
      <ul className="results" aria-label="Results">
        {value.results.map(({ id, name, folder: place, url, modifiedAt, matches }) => (
          <li key={id}>
            <FileText size={18} aria-hidden />
            <Link href={ownPath(url)}>{name}<small>{place}</small></Link>
            <time>{dateAndTime(modifiedAt)}</time>
            {matches.map((match, at) => <p key={at}><Link href={ownPath(match.url)}>{marked(match)}</Link></p>)}
          </li>
        ))}
      </ul>
      {value.results.length === 0 && <Notice title="No document has those words" />}
      {(value.partial ?? value.cursor) && <p className="quiet">{value.partial ?? 'These are the best. Add a word to narrow them down.'}</p>}
    </>
  );
}
