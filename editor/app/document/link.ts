// An open document: its Y.Doc, its copy on this device, and its socket to the relay.

import * as decoding from 'lib0/decoding';
import * as encoding from 'lib0/encoding';
import { IndexeddbPersistence } from 'y-indexeddb';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';

import { ApiError, call, request } from '../api';
import { type Profile, colourOf } from '../profile';
import { Copy } from './copies';
import { pagesOf } from './lists';

/** That of the nodes and marks in `prose/schema.ts`. The relay lets in only its own. */
const SCHEMA_VERSION = 1;

/** Asks the relay to repeat a number once all that came before it is on disk. */
const STORED = 100;

/** The answer also says whether we may still edit. */
const ASK_EVERY = 3000;

export interface Problem {
  text: string;
  remedy?: 'Sign in' | 'Reload';
}

export interface LinkState {
  /** Whether there is something to show. */
  isReady: boolean;
  /** Unknown while the first try to connect is under way. */
  isOnline?: boolean;
  /** Whether the relay has stored every edit that was made on this device. */
  isSaved: boolean;
  mayEdit: boolean;
  /** Why reconnecting will not help. */
  problem?: Problem;
}

export class DocumentLink {
  readonly doc = new Y.Doc();
  readonly provider: WebsocketProvider;
  state: LinkState;

  readonly #copy: Copy;
  readonly #database: IndexeddbPersistence;
  readonly #listeners = new Set<() => void>();
  readonly #closing = new AbortController();
  /** The marks of edits that this tab will have sent once it is in step. */
  #marks: Set<string>;
  #edits = 0;
  #isAsking = false;

  constructor(
    readonly id: string,
    profile: Profile,
  ) {
    this.#copy = new Copy(profile, id);
    this.#marks = new Set(this.#copy.unsavedMarks());
    this.state = { isReady: false, isSaved: this.#marks.size === 0, mayEdit: this.#copy.mayEdit ?? false };
    this.#database = new IndexeddbPersistence(this.#copy.name, this.doc);
    const options = { connect: false, disableBc: true, params: { schema: String(SCHEMA_VERSION) } };
    this.provider = new WebsocketProvider(`${location.origin.replace('http', 'ws')}/ws`, encodeURIComponent(id), this.doc, options);
    this.provider.awareness.setLocalStateField('user', { id: profile.user, name: profile.user, color: colourOf(profile.user) });

    this.provider.messageHandlers[STORED] = (_, decoder) => this.#hearStored(decoding.readUint8(decoder) === 1, decoding.readVarUint(decoder));
    this.provider.on('sync', (isSynced) => isSynced && this.#ask());
    this.provider.on('connection-close', () => void this.#diagnose());
    this.doc.on('update', (_, origin) => origin === this.provider || origin === this.#database || this.#noteEdit());
    void this.#database.whenSynced.then(() => this.#start());
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Runs an operation on this document. */
  call<T>(operation: string, args: object = {}): Promise<T> {
    return call(operation, { docId: this.id, ...args });
  }

  /** Waits a few seconds at most for the relay to have every edit that was made here. */
  saved(): Promise<void> {
    return new Promise((resolve) => {
      const check = (): unknown => this.state.isSaved && finish();
      const [stop, timer] = [this.subscribe(check), setTimeout(() => finish(), ASK_EVERY)];
      const finish = (): void => (stop(), clearTimeout(timer), resolve());
      check();
    });
  }

  close(): void {
    this.#closing.abort();
    const destroy = (): void => {
      this.provider.destroy();
      this.doc.destroy();
    };
    // Edits that are on their way get a moment to be confirmed.
    this.provider.awareness.setLocalState(null);
    if (this.state.isSaved) destroy();
    else setTimeout(destroy, 2000);
  }

  #start(): void {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    this.#change({ isReady: pagesOf(this.doc).length > 0 });
    this.provider.connect();
    const timer = setInterval(() => this.#ask(), ASK_EVERY);
    signal.addEventListener('abort', () => clearInterval(timer));
    // The old socket may be dead with nobody knowing, and a relay on this machine needs no network.
    for (const event of ['online', 'offline']) addEventListener(event, () => (this.provider.disconnect(), this.provider.connect()), { signal });
  }

  #change(change: Partial<LinkState>): void {
    if (Object.entries(change).every(([key, value]) => this.state[key as keyof LinkState] === value)) return;
    this.state = { ...this.state, ...change };
    this.#listeners.forEach((listener) => listener());
  }

  #noteEdit(): void {
    const mark = this.#copy.markFor(this.doc.clientID);
    localStorage.setItem(mark, '');
    this.#marks.add(mark);
    this.#edits++;
    this.#change({ isSaved: false });
    if (!this.#isAsking) this.#ask();
  }

  /** Until it is in step, the provider has not sent what was written offline. */
  #ask(): void {
    this.#isAsking = this.provider.synced;
    const message = encoding.encode((encoder) => [STORED, this.#edits].forEach((number) => encoding.writeVarUint(encoder, number)));
    if (this.#isAsking) this.provider.ws?.send(message);
  }

  #hearStored(mayEdit: boolean, edits: number): void {
    this.#isAsking = false;
    this.#copy.mayEdit = mayEdit;
    if (edits < this.#edits) this.#ask();
    else if (mayEdit) {
      this.#marks.forEach((mark) => localStorage.removeItem(mark));
      this.#marks = new Set();
    }
    // The relay takes an unknown id for a document that is about to be made.
    const exists = pagesOf(this.doc).length > 0;
    const problem = exists ? undefined : { text: 'There is no such document.' };
    this.#change({ mayEdit, isOnline: true, isSaved: this.#marks.size === 0, isReady: exists, problem });
  }

  /** A browser does not say why a socket was refused, so the same is asked over HTTP. */
  async #diagnose(): Promise<void> {
    this.#isAsking = false;
    this.#change({ isOnline: false });
    if (this.#closing.signal.aborted) return;
    try {
      const { schema } = await request<{ schema: number }>('/api/editor/profile');
      if (schema !== SCHEMA_VERSION) return this.#change({ problem: { text: 'The relay has been upgraded.', remedy: 'Reload' } });
      await this.call('get_document');
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const text = { 403: 'This document is not shared with you.', 404: 'There is no such document.', 410: 'This document has been deleted.' }[error.status];
      if (error.status === 401) this.#change({ problem: { text: 'You have been signed out.', remedy: 'Sign in' } });
      if (!text) return;
      this.provider.disconnect();
      this.#copy.mayEdit = false;
      this.#change({ problem: { text }, mayEdit: false, isReady: this.state.isReady && !this.state.isSaved });
      if (this.state.isSaved) await this.#database.clearData();
    }
  }
}
