// What is shown and is no part of the document: colour in code, queries' results, and an agent's changes.

import { Extension } from '@tiptap/core';
import type { Node } from '@tiptap/pm/model';
import { Plugin } from '@tiptap/pm/state';
import { Decoration, DecorationSet, type EditorView } from '@tiptap/pm/view';

import { visitorsOf } from '../document/hooks';
import type { DocumentLink } from '../document/link';
import { querySlot } from './Queries';
import { eachBlock } from './behaviour';
import type { Slots } from './slots';
import type { Token } from './syntax';

type Decorate = (block: Node, position: number) => Decoration[];

/** Decorates blocks again whenever the page changes, or `start` calls the function that it is given. */
function decorating(decorate: Decorate, start: (redraw: () => void) => (() => void) | void): Plugin {
  const all = (doc: Node): DecorationSet => {
    const decorations: Decoration[] = [];
    eachBlock(doc, (block, position) => decorate(block, position).forEach((it) => decorations.push(it)));
    return DecorationSet.create(doc, decorations);
  };
  const plugin: Plugin<DecorationSet> = new Plugin({
    state: { init: (_, { doc }) => all(doc), apply: (tr, old) => (tr.docChanged || tr.getMeta(plugin) ? all(tr.doc) : old) },
    props: { decorations: (state) => plugin.getState(state) },
    view(view: EditorView) {
      const stop = start(() => view.isDestroyed || view.dispatch(view.state.tr.setMeta(plugin, true)));
      return { destroy: () => stop?.() };
    },
  });
  return plugin;
}

function codeBlocks(slots: Slots): Plugin {
  const known = new WeakMap<Node, Token[]>();
  let tokenize: ((language: string, code: string) => Token[]) | undefined;
  let loading: Promise<unknown> | undefined;
  let onLoad = (): void => {};
  const decorate: Decorate = (block, position) => {
    if (block.type.name !== 'codeBlock' || !block.attrs.language) return [];
    const slot = querySlot(block, position);
    if (slot) return [slots.at(position + block.nodeSize, slot)];
    loading ??= import('./syntax').then((module) => (({ tokenize } = module), onLoad()), () => {});
    if (tokenize && !known.has(block)) known.set(block, tokenize(String(block.attrs.language), block.textContent));
    return (known.get(block) ?? []).map(({ from, to, kind }) => Decoration.inline(position + 1 + from, position + 1 + to, { class: kind }));
  };
  return decorating(decorate, (redraw) => void (onLoad = redraw));
}

function agentsChanges(link: DocumentLink): Plugin {
  let changers = new Map<unknown, string>();
  const decorate: Decorate = (block, position) => {
    const name = changers.get(block.attrs.id);
    return name === undefined ? [] : [Decoration.node(position, position + block.nodeSize, { class: 'changed', 'data-agent': name })];
  };
  return decorating(decorate, (redraw) => {
    const update = (): void => {
      const latest = new Map(visitorsOf(link).flatMap(({ name, changed = [] }) => changed.map((id) => [id, name] as const)));
      const isSame = latest.size === changers.size && Array.from(latest.keys()).every((id) => changers.has(id));
      changers = latest;
      if (!isSame) queueMicrotask(redraw);
    };
    link.provider.awareness.on('change', update);
    return () => link.provider.awareness.off('change', update);
  });
}

export const decorations = (link: DocumentLink, slots: Slots): Extension =>
  Extension.create({ name: 'decorations', addProseMirrorPlugins: () => [codeBlocks(slots), agentsChanges(link)] });
