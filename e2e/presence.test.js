// Who is in a document: cursors, departures, and sockets that have gone quiet.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import WebSocket from 'ws';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';

import { Relay, atExit } from './support/relay.js';
import { AWARENESS, Socket } from './support/socket.js';
import { until } from './support/wait.js';

const relay = await Relay.start({ env: { RELAY_SOCKET_TIMEOUT_SECS: '2' } });
const [agent, token, anasToken] = await Promise.all([relay.agent(), relay.token('mira'), relay.token('ana')]);
const newDocument = async () => (await agent.page()).docId;
const cursorFrames = (socket) => socket.frames.filter((frame) => frame[0] === AWARENESS && frame.length > 3);

function stockClient(docId) {
  const options = { WebSocketPolyfill: WebSocket, params: { token }, disableBc: true };
  const provider = new WebsocketProvider(relay.socketUrl, docId, new Y.Doc(), options);
  atExit(() => (provider.destroy(), provider.doc.destroy()));
  return provider;
}

test('a newcomer gets everyone at once, and a departure is announced', async () => {
  const docId = await newDocument();
  const [a, b] = await Promise.all([0, 1].map(() => Socket.join(relay, docId, token)));
  a.announce(1, 1, { name: 'a' });
  b.announce(2, 1, { name: 'b' });
  await until(() => a.presence.has(2) && b.presence.has(1));

  const newcomer = await Socket.join(relay, docId, token, { dialect: 'DocuShark' });
  assert.deepEqual([newcomer.presence.size, cursorFrames(newcomer).length], [2, 1]);
  await a.close();
  await until(() => newcomer.presence.get(1).state === null);
});

test('the cursor of a socket that dies without a close frame vanishes', async () => {
  const docId = await newDocument();
  const [watcher, dead] = await Promise.all([true, false].map((autoPong) => Socket.join(relay, docId, token, { autoPong })));
  dead.announce(1, 1, { name: 'dead' });

  await until(() => watcher.presence.get(1)?.state);
  await until(() => watcher.presence.get(1).state === null);
  assert.equal((await dead.closed).code, 1013);
});

test('a client that is back before its old socket times out stays visible', async () => {
  const docId = await newDocument();
  const [watcher, old, fresh] = await Promise.all([0, 1, 2].map(() => Socket.join(relay, docId, token)));
  old.announce(1, 5, { on: 'old' });
  await until(() => watcher.presence.has(1));
  fresh.announce(1, 5, { on: 'old' });
  await fresh.sync();
  await old.close();
  fresh.announce(1, 6, { on: 'fresh' });

  await until(() => watcher.presence.get(1).clock === 6);
  assert.deepEqual(watcher.presence.get(1).state, { on: 'fresh' });
  assert(cursorFrames(watcher).every((frame) => !frame.includes('null')));
});

test('a stock client that reconnects after it was removed is seen again', async () => {
  const docId = await newDocument();
  const [watcher, mira] = [stockClient(docId), stockClient(docId)];
  const isSeen = () => watcher.awareness.getStates().get(mira.doc.clientID)?.name === 'mira';
  mira.awareness.setLocalState({ name: 'mira' });
  await until(isSeen);
  mira.shouldConnect = false;
  mira.ws.terminate();
  await until(() => !isSeen());

  mira.connect();
  await until(isSeen, { seconds: 10 });
});

test("no socket can set or remove another's state", async () => {
  const docId = await newDocument();
  const [watcher, mira, ana] = await Promise.all([token, token, anasToken].map((it) => Socket.join(relay, docId, it)));
  mira.announce(1, 1, { name: 'mira' });
  await until(() => watcher.presence.has(1));
  ana.announce(1, 9, { name: 'forged' });
  ana.announce(1, 9, null);
  ana.announce(2, 1, { name: 'ana' });

  await until(() => watcher.presence.has(2));
  assert.deepEqual(watcher.presence.get(1), { clock: 1, state: { name: 'mira' } });
});

test("a hundred clients that echo each other's cursors cause no traffic by it", async () => {
  const docId = await newDocument();
  const sockets = await Promise.all(Array.from({ length: 100 }, () => Socket.join(relay, docId, token)));
  for (const [client, socket] of sockets.entries()) {
    socket.announce(client, 1, { client });
    socket.ws.on('message', (frame) => frame[0] === AWARENESS && socket.send(frame));
  }
  await until(() => sockets.every((socket) => socket.presence.size === 99));
  await Promise.all(sockets.map((socket) => socket.sync()));

  for (const socket of sockets) assert.equal(cursorFrames(socket).length, 99);
});

test('an editor that sits alone and idle keeps hearing from the relay, and stays connected', async () => {
  const provider = stockClient(await newDocument());
  await until(() => provider.synced);
  const [{ ws }, since] = [provider, Date.now()];

  await until(() => provider.wsLastMessageReceived > since + 5000);
  assert.equal(provider.ws, ws);
});

test('a socket that never shows a token is closed', async () => {
  assert.deepEqual(await (await Socket.open(relay.socketUrl)).closed, { code: 1013, reason: 'ERR_NOT_AUTHENTICATED' });
});
