import { Decoration } from '@tiptap/pm/view';

/** Elements that stand between blocks as widgets, and that React fills. */
export class Slots {
  readonly #elements = new Map<string, HTMLElement>();

  element(key: string): HTMLElement {
    if (!this.#elements.has(key)) this.#elements.set(key, document.createElement('div'));
    return this.#elements.get(key)!;
  }

  at(position: number, key: string): Decoration {
    return Decoration.widget(position, () => this.element(key), { key, side: -1, ignoreSelection: true, stopEvent: () => true });
  }
}
