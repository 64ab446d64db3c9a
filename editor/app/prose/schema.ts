// The relay's prose schema, in the HTML that it reads and writes. An editor deletes for everyone
// whatever its own schema lacks, so the two must agree exactly.

import { type Attribute, Extension, type Extensions, Mark, Node, type NodeConfig, markInputRule } from '@tiptap/core';
import { Code } from '@tiptap/extension-code';
import { Link } from '@tiptap/extension-link';
import { TaskItem, TaskList } from '@tiptap/extension-list';
import { Subscript } from '@tiptap/extension-subscript';
import { Superscript } from '@tiptap/extension-superscript';
import { TableKit } from '@tiptap/extension-table';
import { StarterKit } from '@tiptap/starter-kit';

/** An attribute that stands in `style`. A stored value can be any text, so only a valid one is written there. */
function styled(key: string, property: string): Record<string, Attribute> {
  const isValid = (value: unknown): boolean => typeof value === 'string' && !/var\(|[;{}]/i.test(value) && CSS.supports(property, value);
  // As it was written, which `element.style` would spell another way.
  const written = new RegExp(`(?:^|;)\\s*${property}:\\s*([^;]+)`);
  return {
    [key]: {
      default: null,
      parseHTML: (element) => written.exec(element.getAttribute('style') ?? '')?.[1]?.trim(),
      renderHTML: (attrs) => (isValid(attrs[key]) ? { style: `${property}: ${attrs[key]}` } : null),
    },
  };
}

/** Each attribute's name in HTML, and its default if that is not null. */
type Plain = Record<string, [string, string?]>;

function plain(attributes: Plain): Record<string, Attribute> {
  const attribute = (key: string, [name, usual]: Plain[string]): Attribute => ({
    default: usual ?? null,
    parseHTML: (element) => element.getAttribute(name),
    renderHTML: (attrs) => (attrs[key] === null ? null : { [name]: attrs[key] }),
  });
  return Object.fromEntries(Object.entries(attributes).map(([key, spec]) => [key, attribute(key, spec)]));
}

/** A node that is written as this tag, with the `marker` attribute if the tag is not its alone. */
function node(name: string, [tag, marker, value = '']: [string, string?, string?], config: Partial<NodeConfig>, attributes: Plain = {}): Node {
  return Node.create({
    name,
    addAttributes: () => plain(attributes),
    parseHTML: () => [{ tag: marker ? `${tag}[${marker}${value && `="${value}"`}]` : tag }],
    renderHTML: ({ HTMLAttributes }) => [tag, { ...(marker && { [marker]: value }), ...HTMLAttributes }, ...(config.atom ? [] : [0])],
    ...config,
  });
}

const BLOCK_ATOM = { group: 'block', atom: true, draggable: true };
const INLINE_ATOM = { group: 'inline', inline: true, atom: true };

export const ATOMS = [
  node('image', ['img'], { ...BLOCK_ATOM, parseHTML: () => [{ tag: 'img[src]' }] }, {
    src: ['src'],
    alt: ['alt'],
    title: ['title'],
    width: ['width'],
    height: ['height'],
    float: ['data-float'],
  }),
  node('mathBlock', ['div', 'data-math-block'], BLOCK_ATOM, { latex: ['data-latex', ''] }),
  node('bibliography', ['div', 'data-bibliography'], BLOCK_ATOM, { bibHtml: ['data-bib-html', ''], scope: ['data-scope', 'cited'] }),
  node('embeddedGroup', ['div', 'data-type', 'embedded-group'], BLOCK_ATOM, {
    groupId: ['data-group-id'],
    groupName: ['data-group-name'],
    cachedImageUrl: ['data-cached-image-url'],
  }),
  node('fieldRef', ['span', 'data-field'], INLINE_ATOM, { name: ['data-name', ''], label: ['data-label', ''] }),
  node('citationInline', ['span', 'data-citation'], INLINE_ATOM, { refId: ['data-ref-id', ''], locator: ['data-locator'], label: ['data-label', ''] }),
  node('mathInline', ['span', 'data-math-inline'], INLINE_ATOM, { latex: ['data-latex', ''] }),
  node('fileRef', ['span', 'data-file-ref'], INLINE_ATOM, {
    blobRef: ['data-blob-ref', ''],
    fileName: ['data-file-name', ''],
    mimeType: ['data-mime-type', ''],
    fileSize: ['data-file-size', ''],
  }),
];

const CONTAINERS = [
  node('callout', ['div', 'data-callout'], { group: 'block', content: 'block+', defining: true }, { variant: ['data-variant', 'note'] }),
  node('figure', ['figure'], { group: 'block', content: 'image figcaption', isolating: true, parseHTML: () => [{ tag: 'figure:has(img)' }] }),
  node('figcaption', ['figcaption'], { content: 'inline*' }),
  node('gallery', ['div', 'data-gallery'], { group: 'block', content: 'image+' }, { layout: ['data-layout', 'grid'] }),
];

/** The colours that programs put on all that they copy, which would be unreadable in the other theme. */
const UNCHOSEN = /^(rgb\(0, 0, 0\)|rgb\(255, 255, 255\)|black|white|windowtext|inherit|)$/;

const COLOURS = [
  Mark.create({
    name: 'highlight',
    addAttributes: () => styled('color', 'background-color'),
    parseHTML: () => [{ tag: 'mark' }],
    renderHTML: ({ HTMLAttributes }) => ['mark', HTMLAttributes, 0],
    addInputRules() {
      return [markInputRule({ find: /(?:^|\s)(==([^=\s][^=]*)==)$/, type: this.type })];
    },
  }),
  Mark.create({
    name: 'textStyle',
    addAttributes: () => styled('color', 'color'),
    parseHTML: () => [{ tag: 'span[style]', consuming: false, getAttrs: ({ style }) => (UNCHOSEN.test(style.color) ? false : {}) }],
    renderHTML: ({ HTMLAttributes }) => ['span', HTMLAttributes, 0],
  }),
];

export const ADDRESSABLE = ['paragraph', 'heading', 'codeBlock'];

const MoreAttributes = Extension.create({
  name: 'moreAttributes',
  addGlobalAttributes: () => [
    { types: ADDRESSABLE, attributes: { id: { ...plain({ id: ['id'] }).id, keepOnSplit: false } } },
    { types: ['paragraph', 'heading'], attributes: styled('textAlign', 'text-align') },
    { types: ['tableCell', 'tableHeader'], attributes: styled('backgroundColor', 'background-color') },
    { types: ['tableHeader'], attributes: plain({ scope: ['scope', 'col'] }) },
  ],
});

/** All but the atoms. Nothing here may change a document in answer to someone else's edit. */
export const STRUCTURE: Extensions = [
  StarterKit.configure({ undoRedo: false, trailingNode: false, code: false, link: false, codeBlock: { enableTabIndentation: false } }),
  Code.extend({ excludes: 'code' }),
  Link.extend({
    // A stored class or target is kept, and has no say in the page.
    addAttributes: () => ({
      ...plain({ href: ['href'], title: ['title'] }),
      ...Object.fromEntries(['target', 'rel', 'class'].map((name) => [name, { default: null, rendered: false, parseHTML: () => null }])),
    }),
  }).configure({ autolink: false, openOnClick: false, protocols: ['docushark'] }),
  Subscript,
  Superscript,
  TaskList,
  TaskItem.configure({ nested: true }),
  TableKit.configure({ table: { resizable: true } }),
  MoreAttributes,
  ...COLOURS,
  ...CONTAINERS,
];
