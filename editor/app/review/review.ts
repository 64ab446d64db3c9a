// A document's comments and suggestions, kept up to date.

import { createContext, use, useSyncExternalStore } from 'react';

import { ApiError, request } from '../api';
import type { DocumentLink } from '../document/link';
import { ask } from '../ui/overlays';

export interface Signature {
  author: string;
  agent?: string;
  at: number;
}

export interface Thread {
  id: string;
  pageId?: string;
  blockId?: string;
  shapeId?: string;
  quote?: string;
  /** Two relative positions, as JSON. */
  range?: [unknown, unknown];
  detached?: boolean;
  resolved?: Signature;
  comments: (Signature & { id: string; text: string })[];
}

export interface Change {
  kind: string;
  change: 'added' | 'changed' | 'moved' | 'removed';
  pageId?: string;
  id?: string;
  afterId?: string;
  before?: string;
  after?: string;
}

export interface Suggestion extends Signature {
  id: string;
  changes: Change[];
}

export interface ReviewState {
  threads: Thread[];
  suggestions: Suggestion[];
  /** The thread that the person is looking at. */
  active?: string;
  panel?: 'Comments' | 'History';
}

const ASK_EVERY = 1500;

export class Review {
  state: ReviewState = { threads: [], suggestions: [] };
  readonly #listeners = new Set<() => void>();
  #stamp = 0;
  #isEdited = false;
  #latest = 0;

  constructor(readonly link: DocumentLink) {}

  /** Follows the relay until the function that it returns is called. */
  follow(): () => void {
    const noteEdit = (): void => void (this.#isEdited = true);
    const poll = (): unknown => document.hidden || this.link.state.isOnline === false || this.#refresh().catch(() => {});
    const timer = setInterval(poll, ASK_EVERY);
    this.link.doc.on('update', noteEdit);
    poll();
    return () => (clearInterval(timer), this.link.doc.off('update', noteEdit));
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  change(change: Partial<ReviewState>): void {
    this.state = { ...this.state, ...change };
    this.#listeners.forEach((listener) => listener());
  }

  /** Runs an operation once the relay has what was typed here, and shows its outcome. */
  async act<T>(operation: string, args: object): Promise<T> {
    await this.link.saved();
    try {
      return await this.link.call<T>(operation, args);
    } finally {
      await this.#refresh().catch(() => {});
    }
  }

  /** The same for an operation that can meet newer edits, where the person may insist. */
  async merge(operation: string, args: object, verb: string): Promise<void> {
    await this.act(operation, args).catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.code !== 'ERR_MERGE_CONFLICT') throw error;
      const warning = 'The same words have been changed since. Those later changes would be replaced.';
      ask([`${verb} anyway?`, verb, warning], {}, () => this.act(operation, { ...args, overwrite: true }));
    });
  }

  /** Asks for a comment on this place. */
  comment(place: object): void {
    ask(['Comment', 'Comment'], { text: { label: 'Your comment', isLong: true } }, async ({ text }) => {
      this.change({ active: (await this.act<{ threadId: string }>('add_comment', { ...place, text })).threadId });
    });
  }

  async #refresh(): Promise<void> {
    const { stamp } = await request<{ stamp: number }>(`/api/editor/review/${encodeURIComponent(this.link.id)}`);
    // Only the relay finds text again that has been cut or moved.
    const mayHaveMoved = this.#isEdited && this.link.state.isSaved && this.state.threads.some(({ resolved }) => !resolved);
    if (stamp === this.#stamp && !mayHaveMoved) return;
    this.#isEdited = !this.link.state.isSaved;
    const turn = ++this.#latest;
    const [{ threads }, { suggestions }] = await Promise.all([
      this.link.call<ReviewState>('list_comments', { resolved: true, ranges: true }),
      this.link.call<ReviewState>('list_suggestions'),
    ]);
    if (turn !== this.#latest) return;
    this.#stamp = stamp;
    this.change({ threads, suggestions });
  }
}

export const ReviewContext = createContext<Review | null>(null);

export function useReview(): [Review, ReviewState] {
  const review = use(ReviewContext)!;
  return [review, useSyncExternalStore(review.subscribe, () => review.state)];
}
