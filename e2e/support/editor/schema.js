// The schema of DocuShark's editor, which is stricter than Remora's: links have no title, and code
// excludes every other mark. Whatever does not fit it, y-prosemirror deletes for everyone.

import { Extension, Node } from '@tiptap/core';
import Color from '@tiptap/extension-color';
import Highlight from '@tiptap/extension-highlight';
import Image from '@tiptap/extension-image';
import Link from '@tiptap/extension-link';
import Subscript from '@tiptap/extension-subscript';
import Superscript from '@tiptap/extension-superscript';
import Table from '@tiptap/extension-table';
import TableCell from '@tiptap/extension-table-cell';
import TableHeader from '@tiptap/extension-table-header';
import TableRow from '@tiptap/extension-table-row';
import TaskItem from '@tiptap/extension-task-item';
import TaskList from '@tiptap/extension-task-list';
import TextAlign from '@tiptap/extension-text-align';
import TextStyle from '@tiptap/extension-text-style';
import Underline from '@tiptap/extension-underline';
import StarterKit from '@tiptap/starter-kit';

const attributes = (defaults, more) =>
  Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { default: value, ...more }]));

const node = (name, tag, spec, defaults = {}) =>
  Node.create({
    name,
    ...spec,
    addAttributes: () => attributes(defaults),
    renderHTML: ({ node: { attrs } }) => [
      tag,
      { class: name },
      spec.atom ? attrs.label || attrs.latex || attrs.fileName || name : 0,
    ],
  });

const blockAtom = (name, defaults) => node(name, 'div', { group: 'block', atom: true }, defaults);
const inlineAtom = (name, defaults) => node(name, 'span', { group: 'inline', inline: true, atom: true }, defaults);

const moreAttributes = Extension.create({
  name: 'moreAttributes',
  addGlobalAttributes: () => [
    { types: ['paragraph', 'heading', 'codeBlock'], attributes: attributes({ id: null }, { keepOnSplit: false }) },
    { types: ['image'], attributes: attributes({ width: null, height: null, float: null }) },
    { types: ['tableCell', 'tableHeader'], attributes: attributes({ backgroundColor: null, align: null }) },
    { types: ['tableHeader'], attributes: attributes({ scope: 'col' }) },
  ],
});

export const extensions = [
  StarterKit.configure({ history: false }),
  TextAlign.configure({ types: ['paragraph', 'heading'] }),
  Link.configure({ autolink: false, protocols: ['docushark', 'blob'] }),
  Highlight.configure({ multicolor: true }),
  TaskItem.configure({ nested: true }),
  Color,
  Image,
  Subscript,
  Superscript,
  Table,
  TableCell,
  TableHeader,
  TableRow,
  TaskList,
  TextStyle,
  Underline,
  moreAttributes,
  node('callout', 'aside', { group: 'block', content: 'block+' }, { variant: 'note' }),
  node('figure', 'figure', { group: 'block', content: 'image figcaption' }),
  node('figcaption', 'figcaption', { content: 'inline*' }),
  node('gallery', 'div', { group: 'block', content: 'image+' }, { layout: 'grid' }),
  blockAtom('mathBlock', { latex: '' }),
  blockAtom('bibliography', { bibHtml: '', scope: 'cited' }),
  blockAtom('embeddedGroup', { groupId: null, groupName: null, cachedImageUrl: null }),
  inlineAtom('fieldRef', { name: '', label: '' }),
  inlineAtom('citationInline', { refId: '', locator: null, label: '' }),
  inlineAtom('mathInline', { latex: '' }),
  inlineAtom('fileRef', { blobRef: '', fileName: '', mimeType: '', fileSize: '' }),
];
