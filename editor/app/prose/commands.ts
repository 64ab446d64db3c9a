// What the toolbar and the slash menu can do.

import type { ChainedCommands, Editor } from '@tiptap/core';
import { NodeSelection } from '@tiptap/pm/state';
import {
  AlignCenter, AlignJustify, AlignLeft, AlignRight, BetweenHorizontalEnd, BetweenHorizontalStart, BetweenVerticalEnd, BetweenVerticalStart,
  Bold, BookMarked, Braces, Captions, Code, Heading1, Heading2, Heading3, Heading4, Image, Info, Italic, Library, Lightbulb, Link, List,
  ListChecks, ListFilter, ListOrdered, type LucideIcon, Minus, OctagonAlert, PanelTop, Paperclip, Pencil, Pilcrow, Radical, RemoveFormatting, Sigma,
  SquareCode, Strikethrough, Subscript, Superscript, Table, TableCellsMerge, TextQuote, Trash2, TriangleAlert, Underline, WrapText,
} from 'lucide-react';

import type { DocumentLink } from '../document/link';
import { editLanguage, editLink, editSelectedAtom, insertAtom } from './dialogs';
import { chooseFiles } from './files';

export interface Command {
  label: string;
  icon: LucideIcon;
  run: (editor: Editor, link: DocumentLink) => unknown;
  isOn?: (editor: Editor) => boolean;
}

/** It is on where the selection is in what `active` names. */
function command(label: string, icon: LucideIcon, change: (chain: ChainedCommands) => ChainedCommands, ...active: [string, object?] | []): Command {
  const [name, attrs] = active;
  return { label, icon, run: (editor) => change(editor.chain().focus()).run(), isOn: name ? (editor) => editor.isActive(name, attrs) : undefined };
}

const mark = (label: string, icon: LucideIcon, name: string): Command => command(label, icon, (chain) => chain.toggleMark(name), name);
const atom = (label: string, icon: LucideIcon, type: string): Command => ({ label, icon, run: (editor, link) => insertAtom(editor, link, type) });

export const MARKS: Command[] = [
  mark('Bold', Bold, 'bold'),
  mark('Italic', Italic, 'italic'),
  mark('Underline', Underline, 'underline'),
  mark('Strike through', Strikethrough, 'strike'),
  mark('Code', Code, 'code'),
  { label: 'Link', icon: Link, run: editLink, isOn: (editor) => editor.isActive('link') },
];

export const MORE_FORMATS: Command[] = [
  ...Object.entries({ left: AlignLeft, center: AlignCenter, right: AlignRight, justify: AlignJustify }).map(([side, icon]) => {
    const attrs = { textAlign: side === 'left' ? null : side };
    const label = { center: 'Centre', justify: 'Justify' }[side] ?? `Align ${side}`;
    return command(label, icon, (chain) => chain.updateAttributes('paragraph', attrs).updateAttributes('heading', attrs));
  }),
  mark('Superscript', Superscript, 'superscript'),
  mark('Subscript', Subscript, 'subscript'),
  command('Clear formatting', RemoveFormatting, (chain) => chain.unsetAllMarks()),
];

export const TEXT_BLOCKS: Command[] = [
  command('Text', Pilcrow, (chain) => chain.setParagraph(), 'paragraph'),
  ...[Heading1, Heading2, Heading3, Heading4].map((icon, at) =>
    command(`Heading ${at + 1}`, icon, (chain) => chain.setNode('heading', { level: at + 1 }), 'heading', { level: at + 1 }),
  ),
  command('Code block', SquareCode, (chain) => chain.setCodeBlock(), 'codeBlock'),
];

export const WRAPPERS: Command[] = [
  command('Bulleted list', List, (chain) => chain.toggleBulletList(), 'bulletList'),
  command('Numbered list', ListOrdered, (chain) => chain.toggleOrderedList(), 'orderedList'),
  command('Task list', ListChecks, (chain) => chain.toggleTaskList(), 'taskList'),
  command('Quote', TextQuote, (chain) => chain.toggleBlockquote(), 'blockquote'),
];

const CALLOUTS = Object.entries({ Note: Info, Tip: Lightbulb, Warning: TriangleAlert, Danger: OctagonAlert }).map(([label, icon]): Command => ({
  label: `${label} callout`,
  icon,
  run(editor) {
    const [chain, attrs] = [editor.chain().focus(), { variant: label.toLowerCase() }];
    const isOtherKind = editor.isActive('callout') && !editor.isActive('callout', attrs);
    (isOtherKind ? chain.updateAttributes('callout', attrs) : chain.toggleWrap('callout', attrs)).run();
  },
}));

export const INSERTS: Command[] = [
  command('Table', Table, (chain) => chain.insertTable({ rows: 3, cols: 3, withHeaderRow: true })),
  { label: 'Images', icon: Image, run: (editor) => chooseFiles(editor, 'image/*') },
  { label: 'File', icon: Paperclip, run: (editor) => chooseFiles(editor) },
  ...CALLOUTS,
  atom('Formula', Sigma, 'mathBlock'),
  atom('Formula in the line', Radical, 'mathInline'),
  atom('Field', Braces, 'fieldRef'),
  atom('Citation', BookMarked, 'citationInline'),
  command('Bibliography', Library, (chain) => chain.insertContent({ type: 'bibliography' })),
  command('Query of documents', ListFilter, (chain) => chain.setCodeBlock({ language: 'query' }).insertContent('tag: ')),
  command('Divider', Minus, (chain) => chain.setHorizontalRule()),
];

export const TABLE_COMMANDS: Command[] = [
  command('Add a row above', BetweenHorizontalStart, (chain) => chain.addRowBefore()),
  command('Add a row below', BetweenHorizontalEnd, (chain) => chain.addRowAfter()),
  command('Add a column before', BetweenVerticalStart, (chain) => chain.addColumnBefore()),
  command('Add a column after', BetweenVerticalEnd, (chain) => chain.addColumnAfter()),
  command('Merge or split cells', TableCellsMerge, (chain) => chain.mergeOrSplit()),
  command('Header row', PanelTop, (chain) => chain.toggleHeaderRow()),
  command('Delete the row', Trash2, (chain) => chain.deleteRow()),
  command('Delete the column', Trash2, (chain) => chain.deleteColumn()),
  command('Delete the table', Trash2, (chain) => chain.deleteTable()),
];

const EDIT: Command = { label: 'Edit', icon: Pencil, run: editSelectedAtom };

/** What can be done with the one thing that is selected. */
export function commandsForSelection(editor: Editor): Command[] {
  const { selection } = editor.state;
  if (editor.isActive('codeBlock')) return [{ label: 'Language', icon: SquareCode, run: editLanguage }];
  if (!(selection instanceof NodeSelection)) return [];
  const { node, $from } = selection;
  const toggle = (label: string, icon: LucideIcon, name: string, attrs: object): Command => command(label, icon, (chain) => chain.updateAttributes(name, attrs));
  if (node.type.name === 'bibliography') {
    const isAll = node.attrs.scope === 'all';
    return [toggle(isAll ? 'List only what is cited' : 'List every reference', Library, 'bibliography', { scope: isAll ? 'cited' : 'all' })];
  }
  if (node.type.name !== 'image') return /math|field|citation/.test(node.type.name) ? [EDIT] : [];
  if ($from.parent.type.name === 'figure') return [EDIT];
  if ($from.parent.type.name === 'gallery') {
    const isRow = $from.parent.attrs.layout === 'row';
    return [EDIT, toggle(isRow ? 'Show as a grid' : 'Show in a row', Image, 'gallery', { layout: isRow ? 'grid' : 'row' })];
  }
  const float = ({ left: 'right', right: null } as Record<string, string | null>)[node.attrs.float];
  return [
    EDIT,
    command('Add a caption', Captions, (chain) => chain.insertContent({ type: 'figure', content: [node.toJSON(), { type: 'figcaption' }] })),
    toggle('Change how text wraps', WrapText, 'image', { float: float === undefined ? 'left' : float }),
  ];
}
