// What citations and bibliographies say. The relay formats them, from what it has stored.

import { request } from '../api';
import { watch } from '../document/hooks';
import type { DocumentLink } from '../document/link';

interface Texts {
  labels: { refId: string; locator: string; label: string }[];
  cited: string;
  all: string;
}

const PAUSE = 250;

export class Citations {
  readonly #listeners = new Set<() => void>();
  #texts?: Texts;
  #isStale = false;
  #timer = 0;

  constructor(readonly link: DocumentLink) {}

  /** Follows the library until the function that it returns is called. */
  follow(): () => void {
    const stops = [
      watch(this.link.doc, { maps: ['references', 'metadata'] }, () => this.#outdate()),
      this.link.subscribe(() => this.#refreshSoon()),
      () => clearTimeout(this.#timer),
    ];
    return () => stops.forEach((stop) => stop());
  }

  /** A citation that comes or goes can change what the others say. */
  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    this.#outdate();
    return () => {
      this.#listeners.delete(listener);
      this.#outdate();
    };
  };

  label(refId: string, locator: string): string | undefined {
    return this.#texts?.labels.find((it) => it.refId === refId && it.locator === locator)?.label;
  }

  list(scope: string): string | undefined {
    return scope === 'all' ? this.#texts?.all : this.#texts?.cited;
  }

  #outdate(): void {
    this.#isStale = true;
    this.#refreshSoon();
  }

  #refreshSoon(): void {
    clearTimeout(this.#timer);
    // Until then, the labels that the document has cached will do.
    if (this.#isStale) this.#timer = setTimeout(() => this.#refresh().catch(() => (this.#isStale = true)), PAUSE);
  }

  async #refresh(): Promise<void> {
    const { isSaved, isOnline } = this.link.state;
    if (!isSaved || !isOnline || this.#listeners.size === 0) return;
    this.#isStale = false;
    this.#texts = await request(`/api/editor/citations/${encodeURIComponent(this.link.id)}`);
    this.#listeners.forEach((listener) => listener());
  }
}
