// What happens as a person types, beside what Tiptap does.

import { type Editor, Extension, InputRule, type JSONContent, wrappingInputRule } from '@tiptap/core';
import { isChangeOrigin } from '@tiptap/extension-collaboration';
import type { Node } from '@tiptap/pm/model';
import { NodeSelection, Plugin } from '@tiptap/pm/state';
import { fixTablesKey } from '@tiptap/pm/tables';
import { nanoid } from 'nanoid';
import { navigate } from 'wouter/use-browser-location';

import { ownPath } from '../api';
import type { DocumentLink } from '../document/link';
import { editLink, editSelectedAtom } from './dialogs';
import { insertFiles } from './files';
import { ADDRESSABLE } from './schema';

/** Visits every paragraph, heading and code block. */
export function eachBlock(doc: Node, visit: (block: Node, position: number) => void): void {
  doc.descendants((node, position) => {
    if (ADDRESSABLE.includes(node.type.name)) visit(node, position);
    return !node.isTextblock;
  });
}

/** Agents name blocks by id. Only a person's own edit gives any out, so that opening a page changes nothing. */
const blockIds = new Plugin({
  appendTransaction(transactions, _, { doc, tr, storedMarks }) {
    if (!transactions.some((it) => it.docChanged && !isChangeOrigin(it))) return null;
    const seen = new Set<unknown>([null, '']);
    eachBlock(doc, ({ attrs: { id } }, position) => {
      if (seen.has(id)) tr.setNodeAttribute(position, 'id', `blk-${nanoid(10)}`);
      seen.add(id);
    });
    return tr.docChanged ? tr.setStoredMarks(storedMarks) : null;
  },
});

/** Every open editor would repair the same uneven table, so only one's own edit leads to a repair. */
const ownRepairsOnly: Plugin<boolean> = new Plugin({
  state: { init: (): boolean => false, apply: (tr, wasOwn) => (tr.docChanged ? !isChangeOrigin(tr) : wasOwn) },
  filterTransaction: (tr, state) => !tr.getMeta(fixTablesKey) || ownRepairsOnly.getState(state) === true,
});

function replacing(find: RegExp, content: (match: string[]) => JSONContent): InputRule {
  return new InputRule({ find, handler: ({ chain, range, match }) => void chain().insertContentAt(range, content(match)).run() });
}

const linked = (text: string, href: string): JSONContent => ({ type: 'text', text, marks: [{ type: 'link', attrs: { href } }] });
const VARIANTS: Record<string, string> = { important: 'warning', caution: 'danger' };

function followLink(anchor: HTMLAnchorElement): void {
  const href = anchor.getAttribute('href') ?? '';
  const [, page, block] = /^docushark:\/\/heading\/([^/]+)\/(?:id:)?(.*)/.exec(href) ?? [];
  if (page) navigate(`?${new URLSearchParams({ page })}#${block}`);
  else if (href && anchor.origin === location.origin && anchor.pathname.startsWith('/d/')) navigate(ownPath(anchor.href));
  else if (href) open(anchor.href, '_blank', 'noopener,noreferrer');
  if (block) document.getElementById(block)?.scrollIntoView();
}

function events(editor: Editor, link: DocumentLink): Plugin {
  return new Plugin({
    props: {
      // Office programs put a picture of the text beside the text.
      handlePaste: (_, { clipboardData }) => !clipboardData?.getData('text/plain') && insertFiles(editor, clipboardData?.files),
      handleDrop(view, { dataTransfer, clientX: left, clientY: top }, _, isMove) {
        if (isMove || !dataTransfer?.files.length) return false;
        editor.commands.setTextSelection(view.posAtCoords({ left, top })?.pos ?? view.state.selection.to);
        return insertFiles(editor, dataTransfer.files);
      },
      handleDoubleClickOn: (_view, _at, node, position) => node.isAtom && editor.commands.setNodeSelection(position) && editSelectedAtom(editor, link),
      handleDOMEvents: {
        click(view, event) {
          const anchor = (event.target as Element).closest<HTMLAnchorElement>('a:not([download])');
          if (anchor) event.preventDefault();
          if (anchor && (!view.editable || event.metaKey || event.ctrlKey)) followLink(anchor);
        },
      },
    },
  });
}

export const behaviour = (link: DocumentLink): Extension =>
  Extension.create({
    name: 'behaviour',
    addProseMirrorPlugins() {
      return [blockIds, ownRepairsOnly, events(this.editor, link)];
    },
    addKeyboardShortcuts: () => ({
      Enter: ({ editor }) => editor.state.selection instanceof NodeSelection && editSelectedAtom(editor, link),
      'Mod-k': ({ editor }) => (editLink(editor), true),
      // Tab indents in lists and tables, so the keyboard needs another way out.
      Escape: () => (document.querySelector<HTMLElement>('.toolbar button:enabled')?.focus(), false),
    }),
    addInputRules() {
      return [
        replacing(/\{\{([^{}]+)\}\}$/, ([, name]) => ({ type: 'fieldRef', attrs: { name: name!.trim() } })),
        replacing(/\[@([^\s,\]]+)(?:,\s*([^\]]+))?\]$/, ([, refId, locator]) => ({ type: 'citationInline', attrs: { refId, locator } })),
        replacing(/^\$\$([^$]+)\$\$$/, ([, latex]) => ({ type: 'mathBlock', attrs: { latex } })),
        replacing(/(?<=^|[\s(])\$([^\s$\d](?:[^$]*[^\s$])?)\$$/, ([, latex]) => ({ type: 'mathInline', attrs: { latex } })),
        replacing(/\[([^[\]]+)\]\((https?:[^\s)]+)\)$/, ([, text, href]) => linked(text!, href!)),
        replacing(/(?<=^|\s)(https?:\/\/\S*[\w/])([.,;:!?]* )$/, ([, href, rest]) => [linked(href!, href!), { type: 'text', text: rest }]),
        wrappingInputRule({
          find: /^\[!(note|tip|warning|danger|important|caution)\] $/i,
          type: this.editor.schema.nodes.callout!,
          getAttributes: ([, name]) => ({ variant: VARIANTS[name!.toLowerCase()] ?? name!.toLowerCase() }),
        }),
      ];
    },
  });
