// A Yjs client for either dialect that shows its frames, and sends whatever a test tells it to.

import { once } from 'node:events';

import * as decoding from 'lib0/decoding';
import * as encoding from 'lib0/encoding';
import WebSocket from 'ws';
import * as Y from 'yjs';

import { atExit } from './relay.js';
import { until } from './wait.js';

export const [SYNC, AWARENESS, AUTH] = [0, 1, 2];
export const [ERROR, AUTH_RESPONSE, JOIN, CHUNK, CHUNK_ACK, HEARTBEAT] = [8, 9, 10, 14, 15, 16];
export const [STEP_1, STEP_2, UPDATE] = [0, 1, 2];
export const DIALECTS = ['y-websocket', 'DocuShark'];

export const jsonFrame = (type, value) => Buffer.concat([Buffer.of(type), Buffer.from(JSON.stringify(value))]);

export const sizedFrame = (tags, body) =>
  encoding.encode((encoder) => {
    encoding.writeUint8Array(encoder, Uint8Array.from(tags));
    encoding.writeVarUint8Array(encoder, Uint8Array.from(body));
  });

export const updateFrame = (update) => sizedFrame([SYNC, UPDATE], update);

/** The status with which an upgrade is refused, and the text. */
export async function refusedUpgrade(url, options) {
  const [, response] = await once(new WebSocket(url, options), 'unexpected-response');
  return [response.statusCode, Buffer.concat(await response.toArray()).toString()];
}

export class Socket {
  /** Every message received. */
  frames = [];
  /** The live updates among them. */
  updates = [];
  /** Other clients' presence, by client id. */
  presence = new Map();
  errors = [];
  replies = 0;

  /** Connects, and says nothing. */
  static async open(url, { ydoc = new Y.Doc(), ...options } = {}) {
    const ws = new WebSocket(url, { maxPayload: 0, ...options });
    const socket = Object.assign(new Socket(), { ws, ydoc });
    const send = (update, origin) => origin !== socket && socket.send(updateFrame(update));
    ydoc.on('update', send);
    ws.on('message', (frame) => socket.#receive(frame));
    ws.on('error', () => {});
    socket.closed = new Promise((resolve) => {
      ws.on('close', (code, reason) => {
        ydoc.off('update', send);
        resolve({ code, reason: reason.toString() });
      });
    });
    atExit(() => ws.terminate());
    await once(ws, 'open');
    return socket;
  }

  /** Connects to a document and waits for its content. */
  static async join(relay, docId, token, { dialect = DIALECTS[0], ...options } = {}) {
    const query = dialect === 'DocuShark' ? `?doc=${docId}&protocolVersion=4` : `/${docId}?token=${token}`;
    const socket = await Socket.open(relay.socketUrl + query, options);
    if (dialect === 'DocuShark') socket.send(jsonFrame(AUTH, token), jsonFrame(JOIN, { docId }));
    // The second round trip follows our answer to the relay's own request.
    await socket.sync();
    await socket.sync();
    return socket;
  }

  send(...frames) {
    for (const frame of frames) if (this.ws.readyState === WebSocket.OPEN) this.ws.send(frame);
  }

  /** One round trip, after which everything sent before it is stored. */
  async sync() {
    const before = this.replies;
    this.send(sizedFrame([SYNC, STEP_1], Y.encodeStateVector(this.ydoc)));
    await until(() => this.replies > before);
  }

  /** A round trip that asks for nothing, in DocuShark's dialect. */
  async heartbeat() {
    const echoes = () => this.frames.filter((frame) => frame[0] === HEARTBEAT).length;
    const before = echoes();
    this.send(Buffer.of(HEARTBEAT));
    await until(() => echoes() > before);
  }

  /** The JSON of the `index`th message of a type. */
  async json(type, index = 0) {
    const frame = await until(() => this.frames.filter((it) => it[0] === type)[index]);
    return JSON.parse(frame.subarray(1));
  }

  announce(client, clock, state) {
    const update = encoding.encode((encoder) => {
      for (const number of [1, client, clock]) encoding.writeVarUint(encoder, number);
      encoding.writeVarString(encoder, JSON.stringify(state));
    });
    this.send(sizedFrame([AWARENESS], update));
  }

  async close() {
    this.ws.close();
    await this.closed;
  }

  prose(pageId) {
    return this.ydoc.getXmlFragment(`prose:${pageId}`);
  }

  /** The text of each top-level block. */
  lines(pageId) {
    return this.prose(pageId).toArray().map(textOf);
  }

  /** Types `text` after the first `after` on a page, and waits until it is stored. */
  async type(pageId, after, text) {
    const holds = (node) => node instanceof Y.XmlText && textOf(node).includes(after);
    const [node] = this.prose(pageId).createTreeWalker(holds);
    node.insert(textOf(node).indexOf(after) + after.length, text);
    await this.sync();
  }

  #receive(frame) {
    this.frames.push(frame);
    const decoder = decoding.createDecoder(frame.subarray(1));
    if (frame[0] === SYNC) {
      this.#receiveSync(decoding.readVarUint(decoder), decoding.readVarUint8Array(decoder));
    } else if (frame[0] === AWARENESS) {
      this.#receivePresence(decoding.createDecoder(decoding.readVarUint8Array(decoder)));
    } else if (frame[0] === ERROR) {
      this.errors.push(JSON.parse(frame.subarray(1)).error);
    } else if (frame[0] === AUTH) {
      decoding.readVarUint(decoder);
      this.errors.push(decoding.readVarString(decoder));
    }
  }

  #receiveSync(step, body) {
    if (step === STEP_1) return this.send(sizedFrame([SYNC, STEP_2], Y.encodeStateAsUpdate(this.ydoc, body)));
    Y.applyUpdate(this.ydoc, body, this);
    if (step === STEP_2) this.replies++;
    else this.updates.push(body);
  }

  #receivePresence(decoder) {
    for (let count = decoding.readVarUint(decoder); count > 0; count--) {
      const [client, clock] = [decoding.readVarUint(decoder), decoding.readVarUint(decoder)];
      this.presence.set(client, { clock, state: JSON.parse(decoding.readVarString(decoder)) });
    }
  }
}

export function textOf(node) {
  if (node instanceof Y.XmlText) return node.toDelta().reduce((text, run) => text + run.insert, '');
  return node.toArray().map(textOf).join('');
}

export function paragraph(text) {
  const element = new Y.XmlElement('paragraph');
  element.insert(0, [new Y.XmlText(text)]);
  return element;
}
