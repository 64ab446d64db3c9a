// What this device keeps for working offline, and which of that the relay does not have yet.

import { clearDocument } from 'y-indexeddb';

import { ApiError } from '../api';
import type { Profile } from '../profile';

const UNSAVED = 'unsaved ';

const keyOf = ({ workspace, user }: Profile, ...names: string[]): string => JSON.stringify([workspace, user, ...names]);

/** One person's copy of one document. */
export class Copy {
  /** That of its database. */
  readonly name: string;

  constructor(profile: Profile, id: string) {
    this.name = keyOf(profile, 'document', id);
  }

  /** Each tab has a mark of its own, so that one tab's save cannot clear another's edits. */
  markFor(tab: number): string {
    return `${UNSAVED}${this.name} ${tab}`;
  }

  unsavedMarks(): string[] {
    return marksOf(this.name);
  }

  /** Whether they could edit it when the relay last said, if it ever has. */
  get mayEdit(): boolean | undefined {
    return JSON.parse(localStorage.getItem(this.name) ?? 'null') ?? undefined;
  }

  set mayEdit(may: boolean) {
    localStorage.setItem(this.name, String(may));
  }
}

const marksOf = (name: string): string[] => Object.keys(localStorage).filter((key) => key.startsWith(`${UNSAVED}${name} `));

/** What `fetching` brings, or with no connection what it brought last. */
export async function remembered<T>(profile: Profile, name: string, fetching: Promise<T>): Promise<T> {
  const [cache, key] = [await globalThis.caches?.open('answers'), `/${encodeURIComponent(keyOf(profile, name))}`];
  try {
    const answer = await fetching;
    await cache?.put(key, Response.json(answer));
    return answer;
  } catch (error) {
    const last = error instanceof ApiError && (error.status === 0 || error.status >= 500) && (await cache?.match(key));
    if (last) return last.json();
    throw error;
  }
}

/** Removes all but the copies with edits that exist nowhere else. */
export async function forgetDevice(): Promise<void> {
  localStorage.removeItem('profile');
  await globalThis.caches?.delete('answers');
  for (const { name } of await indexedDB.databases()) {
    if (!name || marksOf(name).length > 0) continue;
    localStorage.removeItem(name);
    await clearDocument(name);
  }
}
