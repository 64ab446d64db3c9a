// The document's lists: a map of entries, with an array that orders them.

import type * as Y from 'yjs';

export type Surface = 'prose' | 'canvas';

export interface Page {
  id: string;
  name: string;
  surface: Surface;
}

export const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** The order can repeat ids, name ones that are gone, and lack others. */
export function entriesOf(doc: Y.Doc, map: string, order: string): [string, Record<string, unknown>][] {
  const entries = doc.getMap(map);
  const ids = new Set([...doc.getArray<string>(order), ...Array.from(entries.keys()).toSorted()]);
  return Array.from(ids, (id) => [id, entries.get(id)] as const).flatMap(([id, entry]) => (isObject(entry) ? [[id, entry]] : []));
}

export const PAGE_ROOTS = { maps: ['prosePages', 'canvasPages'], arrays: ['prosePageOrder', 'canvasPageOrder'] };

/** The page that DocuShark's editor writes to when a document lists none. */
const IMPLIED: Page = { id: 'rt-page-1', name: 'Prose', surface: 'prose' };

export function pagesOf(doc: Y.Doc): Page[] {
  const of = (surface: Surface): Page[] =>
    entriesOf(doc, `${surface}Pages`, `${surface}PageOrder`).map(([id, { name }]) => ({ id, surface, name: String(name ?? surface) }));
  const prose = of('prose');
  return [...(prose.length === 0 && doc.share.has(`prose:${IMPLIED.id}`) ? [IMPLIED] : prose), ...of('canvas')];
}

export function fieldsOf(doc: Y.Doc): Map<string, string> {
  return new Map(entriesOf(doc, 'fields', 'fieldOrder').map(([name, { value }]) => [name, String(value ?? '')]));
}

export function setField(doc: Y.Doc, name: string, value: string): void {
  const fields = doc.getMap<object>('fields');
  doc.transact(() => {
    if (!fields.has(name)) doc.getArray('fieldOrder').push([name]);
    fields.set(name, { ...fields.get(name), name, value });
  });
}
