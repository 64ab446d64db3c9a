import type { Editor } from '@tiptap/core';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';

import { SuggestionCard, ThreadCard } from '../review/cards';
import { useReview } from '../review/review';
import { isOnPage } from './annotations';
import type { Slots } from './slots';

const GAP = 8;

/** Puts each card beside its words, or as little below them as the cards above allow. */
function align(margin: HTMLElement, text: HTMLElement): void {
  const origin = margin.getBoundingClientRect().top;
  const cards = Array.from(margin.querySelectorAll<HTMLElement>('[data-card]'), (card) => {
    const words = text.querySelector(`[data-thread="${CSS.escape(card.dataset.card!)}"]`);
    return { card, height: card.offsetHeight, top: (words?.getBoundingClientRect().top ?? origin) - origin };
  });
  let free = 0;
  for (const { card, height, top } of cards.toSorted((a, b) => a.top - b.top)) {
    card.style.top = `${Math.max(top - GAP, free)}px`;
    free = Math.max(top - GAP, free) + height + GAP;
  }
}

/** The page's open threads. It also fills the places of its suggestions. */
export function Margin({ editor, pageId, slots }: { editor: Editor; pageId: string; slots: Slots }): ReactNode {
  const [[, { threads, suggestions }], margin] = [useReview(), useRef<HTMLElement>(null)];
  const own = threads.filter((it) => it.pageId === pageId && !it.resolved && !it.detached);
  useLayoutEffect(() => {
    if (own.length === 0 || editor.isDestroyed) return;
    // It also reports once at the start.
    const observer = new ResizeObserver(() => margin.current && !editor.isDestroyed && align(margin.current, editor.view.dom));
    [editor.view.dom, ...margin.current!.children].forEach((it) => observer.observe(it));
    return () => observer.disconnect();
  });
  return (
    <section className="margin" ref={margin} aria-label="Margin">
      {own.map((it) => <ThreadCard key={it.id} thread={it} />)}
      {suggestions.filter(isOnPage(pageId)).map((it) => createPortal(<SuggestionCard suggestion={it} />, slots.element(it.id), it.id))}
    </section>
  );
}
