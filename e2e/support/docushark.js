// The calls that DocuShark's editor makes.

import assert from 'node:assert/strict';

import { AUTH, AUTH_RESPONSE, Socket, jsonFrame } from './socket.js';

export class Client {
  constructor(relay, token) {
    Object.assign(this, { relay, token });
  }

  fetch(method, path, body) {
    return fetch(this.relay.url + path, { method, headers: { authorization: `Bearer ${this.token}` }, ...(body && { body }) });
  }

  /** The answer, with its status. */
  async send(method, path, body) {
    const response = await this.fetch(method, path, JSON.stringify(body));
    return { status: response.status, ...(await response.json()) };
  }

  async get(path) {
    const { status, ...answer } = await this.send('GET', path);
    assert.equal(status, 200, answer.error);
    return answer;
  }

  open(id, options) {
    return Socket.join(this.relay, id, this.token, { dialect: 'DocuShark', ...options });
  }

  /** A socket that has joined no document. */
  async listen() {
    const socket = await Socket.open(this.relay.socketUrl);
    socket.send(jsonFrame(AUTH, this.token));
    await socket.json(AUTH_RESPONSE);
    return socket;
  }
}

export function localDocument(id) {
  const times = { createdAt: 1_790_000_000_000, modifiedAt: 1_790_000_050_000 };
  const shapes = { s1: { id: 's1', type: 'group', childIds: ['m'] }, s2: { id: 's2', type: 'uml-class', x: 1.5 }, m: { id: 'm', type: 'rectangle' } };
  return {
    id,
    name: 'Launch',
    version: 2,
    createdAt: times.createdAt,
    tags: ['q1'],
    collectionId: 'c1',
    whiteboard: { notes: [{ text: 'Opaque' }] },
    activePageId: 'page-c',
    pageOrder: ['page-c'],
    pages: { 'page-c': { id: 'page-c', name: 'Canvas', shapes, shapeOrder: ['s2', 's1'], ...times } },
    richTextPages: {
      activePageId: 'page-p',
      pageOrder: ['page-p'],
      pages: { 'page-p': { id: 'page-p', name: 'Prose', order: 0, color: 'red', content: '<p id="blk-1">Hi</p>', ...times } },
    },
    references: { items: { li20: { id: 'li20', type: 'book', title: 'Tides' } }, itemOrder: ['li20'], style: 'mla' },
    fields: { fields: { Who: { name: 'Who', value: 'Ana' } }, order: ['Who'] },
  };
}
