// Comments and suggestions on a page. They are decorations, and no part of the document.

import { type Editor, Extension } from '@tiptap/core';
import { isChangeOrigin } from '@tiptap/extension-collaboration';
import type { Node } from '@tiptap/pm/model';
import { type EditorState, Plugin } from '@tiptap/pm/state';
import { Decoration, DecorationSet } from '@tiptap/pm/view';
import { absolutePositionToRelativePosition, relativePositionToAbsolutePosition, ySyncPluginKey } from '@tiptap/y-tiptap';
import * as Y from 'yjs';

import type { Review, Suggestion, Thread } from '../review/review';
import { eachBlock } from './behaviour';
import type { Slots } from './slots';

type Range = [from: number, to: number];

export const isOnPage = (pageId: string) => ({ changes }: Suggestion): boolean => changes.some((it) => it.pageId === pageId);

/** On the selection, or with none on the block that the caret is in. */
export function commentOnSelection({ state }: Editor, review: Review): void {
  const [{ type, binding }, { from, to, empty, $from }] = [ySyncPluginKey.getState(state)!, state.selection];
  const ends = empty ? [$from.start(), $from.end()] : [from, to];
  const range = ends.map((it) => Y.relativePositionToJSON(absolutePositionToRelativePosition(it, type, binding!.mapping)));
  review.comment(state.doc.textBetween(ends[0]!, ends[1]!) ? { range } : { id: $from.parent.attrs.id });
}

function rangeOf({ range }: Thread, state: EditorState): Range | undefined {
  const { doc, type, binding } = ySyncPluginKey.getState(state)!;
  if (!binding) return undefined;
  const absolute = (end: unknown): number | null => relativePositionToAbsolutePosition(doc, type, Y.createRelativePositionFromJSON(end), binding.mapping);
  const [from, to] = range?.map(absolute) ?? [];
  return typeof from === 'number' && typeof to === 'number' && from < to ? [from, to] : undefined;
}

function decorate(doc: Node, state: EditorState, review: Review, pageId: string, slots: Slots): DecorationSet {
  const threads = review.state.threads.filter((it) => it.pageId === pageId && !it.resolved);
  const suggestions = review.state.suggestions.filter(isOnPage(pageId));
  if (threads.length + suggestions.length === 0) return DecorationSet.empty;
  const [blocks, decorations] = [new Map<unknown, Range>(), [] as Decoration[]];
  eachBlock(doc, (block, position) => block.attrs.id && blocks.set(block.attrs.id, [position, position + block.nodeSize]));

  for (const thread of threads) {
    const range = rangeOf(thread, state) ?? blocks.get(thread.blockId);
    const attributes = { nodeName: 'span', class: thread.id === review.state.active ? 'commented active' : 'commented', 'data-thread': thread.id };
    if (range) decorations.push(Decoration.inline(...range, attributes, { thread: thread.id }));
  }
  for (const { id, changes } of suggestions) {
    const own = changes.filter((it) => it.pageId === pageId);
    own.flatMap((it) => (blocks.has(it.id) ? [blocks.get(it.id)!] : [])).forEach((it) => decorations.push(Decoration.node(...it, { class: 'suggested' })));
    const near = own.map((it) => blocks.get(it.id) ?? blocks.get(it.afterId)).find(Boolean);
    const elsewhere = own[0]!.change === 'added' && !own[0]!.afterId ? 0 : doc.content.size;
    decorations.push(slots.at(near ? doc.resolve(near[0] + 1).after(1) : elsewhere, id));
  }
  return DecorationSet.create(doc, decorations);
}

function plugin(review: Review, pageId: string, slots: Slots): Plugin {
  const self: Plugin<DecorationSet> = new Plugin({
    state: {
      init: (): DecorationSet => DecorationSet.empty,
      // One's own edit is not in the Y.Doc yet, and another's replaces the whole page.
      apply: (tr, old, state) => (tr.getMeta(self) || isChangeOrigin(tr) ? decorate(tr.doc, state, review, pageId, slots) : old.map(tr.mapping, tr.doc)),
    },
    props: {
      decorations: (state) => self.getState(state),
      handleClick({ state }, position) {
        const active: string | undefined = self.getState(state)!.find(position, position, ({ thread }) => thread)[0]?.spec.thread;
        const isShown = document.querySelector('.margin')?.checkVisibility();
        if (active || review.state.active) review.change(active && !isShown ? { active, panel: 'Comments' } : { active });
      },
    },
    view(view) {
      const redraw = (): unknown => view.isDestroyed || view.dispatch(view.state.tr.setMeta(self, true));
      queueMicrotask(redraw);
      return { destroy: review.subscribe(redraw) };
    },
  });
  return self;
}

export const annotations = (review: Review, pageId: string, slots: Slots): Extension =>
  Extension.create({
    name: 'annotations',
    addProseMirrorPlugins: () => [plugin(review, pageId, slots)],
    addKeyboardShortcuts: () => ({ 'Mod-Alt-m': ({ editor }) => (commentOnSelection(editor, review), true) }),
  });
