// What each query block finds just now, shown beneath it.

import type { Editor } from '@tiptap/core';
import type { Node } from '@tiptap/pm/model';
import { useEditorState } from '@tiptap/react';
import type { ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { Link } from 'wouter';

import { call, documentPath } from '../api';
import { useAnswer, useTicks } from '../ui/useAnswer';
import { eachBlock } from './behaviour';
import type { Slots } from './slots';

interface Found {
  columns: string[];
  documents: { id: string; name: string; fields: Record<string, string> }[];
  cursor?: string;
}

const [REFRESH_EVERY, PAUSE] = [4000, 250];

/** The name of its slot, if the block is a query. */
export function querySlot({ type, attrs }: Node, position: number): string | undefined {
  return type.name === 'codeBlock' && String(attrs.language).toLowerCase() === 'query' ? `query ${attrs.id ?? position}` : undefined;
}

function Result({ query }: { query: string }): ReactNode {
  const { value, error } = useAnswer(() => call<Found>('query_documents', { query }), [query, useTicks(REFRESH_EVERY)], PAUSE);
  if (!value?.documents.length) return <p className="result quiet">{error ?? (value ? 'No document matches.' : '…')}</p>;
  return (
    <table className="result" aria-label="Query result">
      <thead><tr>{['Document', ...value.columns].map((name, at) => <th key={at}>{name}</th>)}</tr></thead>
      <tbody>
        {value.documents.map(({ id, name, fields }) => (
          <tr key={id}>
            <td><Link href={documentPath(id)}>{name}</Link></td>
            {value.columns.map((column, at) => <td key={at}>{Object.hasOwn(fields, column) && fields[column]}</td>)}
          </tr>
        ))}
        {value.cursor && <tr><td className="quiet" colSpan={1 + value.columns.length}>And more</td></tr>}
      </tbody>
    </table>
  );
}

export function Queries({ editor, slots }: { editor: Editor; slots: Slots }): ReactNode {
  const queries = useEditorState({
    editor,
    selector() {
      const found: [slot: string, text: string][] = [];
      eachBlock(editor.state.doc, (block, position) => {
        const slot = querySlot(block, position);
        if (slot) found.push([slot, block.textContent]);
      });
      return found;
    },
  });
  return queries.map(([slot, text]) => createPortal(<Result query={text} />, slots.element(slot), slot));
}
