// How atoms look. What they show is worked out here, and never written to the document.

import type { Node, NodeViewRenderer } from '@tiptap/core';
import { type Attrs, DOMParser as ProseParser, DOMSerializer, type Schema } from '@tiptap/pm/model';

import { watch } from '../document/hooks';
import type { DocumentLink } from '../document/link';
import { fieldsOf } from '../document/lists';
import type { Citations } from './citations';
import { fileAddress } from './files';

interface Surroundings {
  link: DocumentLink;
  citations: Citations;
}

/** Fills an atom's element. If it watches anything, it returns the function that stops that. */
type Paint = (dom: HTMLElement, attrs: Attrs, around: Surroundings & { schema: Schema }) => (() => void) | void;

const formula =
  (displayMode: boolean): Paint =>
  (dom, { latex }) => {
    dom.textContent = latex || 'Formula';
    import('./math').then(({ typeset }) => latex && typeset(String(latex), dom, displayMode), () => {});
  };

/** Paints now, and again whenever `subscribe` says. */
function live(subscribe: (listener: () => void) => () => void, paint: () => void): () => void {
  paint();
  return subscribe(paint);
}

/** Any editor can have stored this HTML, so only what the schema holds is shown. */
function throughSchema(html: string, schema: Schema): globalThis.Node {
  const { body } = new DOMParser().parseFromString(html, 'text/html');
  return DOMSerializer.fromSchema(schema).serializeFragment(ProseParser.fromSchema(schema).parse(body).content);
}

const COMPUTED = new Map([
  ['today', () => new Date().toLocaleDateString()],
  ['now', () => new Date().toLocaleString()],
]);

const PAINTS: Record<string, [tag: string, Paint]> = {
  mathBlock: ['div', formula(true)],
  mathInline: ['span', formula(false)],
  image: ['img', (dom, { src, alt, title, width, float }) => {
    Object.assign(dom, { src: fileAddress(src) ?? src, alt: alt ?? '', title: title ?? '', loading: 'lazy', referrerPolicy: 'no-referrer' });
    dom.style.width = /^[\d.]+$/.test(width) ? `${width}px` : (width ?? '');
    dom.dataset.float = float ?? '';
  }],
  fileRef: ['a', (dom, { blobRef, fileName }) => {
    Object.assign(dom, { textContent: fileName || 'File', download: fileName, href: fileAddress(blobRef) ?? '#' });
  }],
  embeddedGroup: ['div', (dom, { groupName }) => {
    dom.textContent = `From the canvas: ${groupName ?? 'a group'}`;
  }],
  fieldRef: ['span', (dom, { name }, { link: { doc } }) =>
    live((listener) => watch(doc, { maps: ['fields'] }, listener), () => {
      dom.title = `The field ${name}`;
      dom.textContent = fieldsOf(doc).get(name) || (COMPUTED.get(name)?.() ?? `{{${name}}}`);
    })],
  citationInline: ['span', (dom, { refId, locator, label }, { citations }) =>
    live(citations.subscribe, () => {
      dom.textContent = citations.label(refId, locator ?? '') ?? (label || `[@${refId}]`);
    })],
  bibliography: ['div', (dom, { scope, bibHtml }, { citations, schema }) =>
    live(citations.subscribe, () => {
      dom.replaceChildren(throughSchema((citations.list(scope) ?? bibHtml) || 'What is cited will be listed here.', schema));
    })],
};

export function withView(atom: Node, surroundings: Surroundings): Node {
  const [tag, paint] = PAINTS[atom.name]!;
  const view: NodeViewRenderer = ({ node, editor: { schema } }) => {
    const dom = Object.assign(document.createElement(tag), { className: `atom ${atom.name}` });
    const stop = paint(dom, node.attrs, { ...surroundings, schema });
    return { dom, ignoreMutation: () => true, destroy: () => stop?.() };
  };
  return atom.extend({ addNodeView: () => view });
}
