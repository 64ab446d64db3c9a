// The document's fields and references.

import { Trash2 } from 'lucide-react';
import { nanoid } from 'nanoid';
import type { ReactNode } from 'react';
import type * as Y from 'yjs';

import { IconButton } from '../ui/controls';
import { Field, Form, attempt } from '../ui/overlays';
import { useRoots } from './hooks';
import type { DocumentLink } from './link';
import { entriesOf, fieldsOf, setField } from './lists';

export function Fields({ link }: { link: DocumentLink }): ReactNode {
  const [fields, { mayEdit }] = [useRoots(link.doc, { maps: ['fields'] }, fieldsOf), link.state];
  return (
    <>
      <p className="quiet">Type {'{{name}}'} in the text, and it shows that field's value.</p>
      <ul className="rows">
        {Array.from(fields, ([name, value]) => (
          <li key={name}>
            <span>{name}</span>
            <input aria-label={name} value={value} readOnly={!mayEdit} onChange={({ target }) => setField(link.doc, name, target.value)} />
          </li>
        ))}
      </ul>
      {mayEdit && (
        <Form<'name' | 'value'> className="row" act={({ name, value }) => setField(link.doc, name.trim(), value)}>
          <Field name="name" label="Name" />
          <Field name="value" label="Value" isOptional />
          <button className="primary">Add</button>
        </Form>
      )}
    </>
  );
}

/** Each reference's id and title. */
export function referencesOf(doc: Y.Doc): [string, string][] {
  return entriesOf(doc, 'references', 'referenceOrder').map(([id, { title }]) => [id, String(title ?? id)]);
}

/** A CSL item, from authors as "Mei Li; The Sea Board". */
function itemOf({ title, authors, year, URL }: Record<string, string>): object {
  const author = authors!.split(';').map((name) => name.trim().split(/\s+/)).filter(([first]) => first);
  return {
    id: `ref-${nanoid(8)}`,
    type: URL ? 'webpage' : 'book',
    title,
    URL,
    author: author.map((words) => ({ family: words.at(-1), given: words.slice(0, -1).join(' ') })),
    issued: year ? { 'date-parts': [[year]] } : null,
  };
}

export function References({ link }: { link: DocumentLink }): ReactNode {
  const [references, { mayEdit }] = [useRoots(link.doc, { maps: ['references'] }, referencesOf), link.state];
  const style = useRoots(link.doc, { maps: ['metadata'] }, (doc) => String(doc.getMap('metadata').get('citationStyle') ?? 'apa'));
  return (
    <>
      <label>
        Style
        <select value={style} disabled={!mayEdit} onChange={({ target }) => link.doc.getMap('metadata').set('citationStyle', target.value)}>
          {['APA', 'MLA', 'Chicago', 'Vancouver'].map((name) => <option key={name} value={name.toLowerCase()}>{name}</option>)}
        </select>
      </label>
      <ul className="rows">
        {references.map(([id, title]) => (
          <li key={id}>
            <span>{title}</span>
            {mayEdit && <IconButton icon={Trash2} label={`Remove ${title}`} onClick={() => attempt(() => link.call('delete_reference', { id }))} />}
          </li>
        ))}
      </ul>
      {mayEdit && (
        <>
          <Form<'doi'> className="row" act={(doi) => link.call('add_reference', doi)}>
            <Field name="doi" label="DOI" />
            <button className="primary">Look up</button>
          </Form>
          <details>
            <summary>Add one without a DOI</summary>
            <Form act={(answers) => link.call('add_reference', { items: [itemOf(answers)] })}>
              <Field name="title" label="Title" />
              <Field name="authors" label="Authors, with ; between them" isOptional />
              <Field name="year" label="Year" isOptional />
              <Field name="URL" label="Address" isOptional />
              <button>Add</button>
            </Form>
          </details>
        </>
      )}
    </>
  );
}
