import { useEffect, useState } from 'react';
import { useLocationProperty } from 'wouter/use-browser-location';
import type * as Y from 'yjs';

import { colourOf } from '../profile';
import type { DocumentLink } from './link';
import { isObject } from './lists';

export interface Roots {
  maps: string[];
  arrays?: string[];
}

/** Calls `listener` whenever one of these changes, until the function that it returns is called. */
export function watch(doc: Y.Doc, { maps, arrays = [] }: Roots, listener: () => void): () => void {
  const roots = [...maps.map((name) => doc.getMap(name)), ...arrays.map((name) => doc.getArray(name))];
  roots.forEach((root) => root.observe(listener));
  return () => roots.forEach((root) => root.unobserve(listener));
}

/** What `read` makes of these roots, kept up to date. The component must stay with one document. */
export function useRoots<T>(doc: Y.Doc, roots: Roots, read: (doc: Y.Doc) => T): T {
  const [value, setValue] = useState(() => read(doc));
  useEffect(() => {
    setValue(read(doc));
    return watch(doc, roots, () => setValue(read(doc)));
  }, [doc]);
  return value;
}

/** Someone else who is in the document. Anyone can announce anything, so all of it is checked. */
export interface Visitor {
  client: number;
  name: string;
  colour: string;
  /** The blocks and shapes that an agent has just changed. A person has none. */
  changed?: unknown[];
  pointer?: { page: unknown; x: number; y: number; selection: unknown[] };
}

export function visitorsOf({ provider: { awareness }, doc }: DocumentLink): Visitor[] {
  return Array.from(awareness.getStates()).flatMap(([client, { user, changed, pointer }]) => {
    if (client === doc.clientID || !isObject(user)) return [];
    const [name, isPointing] = [String(user.name), isObject(pointer) && Array.isArray(pointer.selection)];
    return {
      client,
      name,
      colour: /^#[\da-f]{6}$/i.test(String(user.color)) ? String(user.color) : colourOf(name),
      changed: Array.isArray(changed) ? changed : undefined,
      pointer: isPointing ? { page: pointer.page, x: Number(pointer.x), y: Number(pointer.y), selection: pointer.selection as unknown[] } : undefined,
    };
  });
}

export function useVisitors(link: DocumentLink): Visitor[] {
  const [visitors, setVisitors] = useState(() => visitorsOf(link));
  useEffect(() => {
    const update = (_: unknown, origin: unknown): unknown => origin === 'local' || setVisitors(visitorsOf(link));
    link.provider.awareness.on('change', update);
    return () => link.provider.awareness.off('change', update);
  }, [link]);
  return visitors;
}

/** The block or shape that the address names. */
export function useHash(): string {
  return useLocationProperty(() => new URLSearchParams(`it=${location.hash.slice(1)}`).get('it')!);
}
