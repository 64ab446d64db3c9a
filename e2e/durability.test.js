// Seen means stored, however the relay stops.

import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { test } from 'node:test';

import * as Y from 'yjs';

import { Relay } from './support/relay.js';
import { Socket } from './support/socket.js';
import { until } from './support/wait.js';

const relay = await Relay.start();
const token = await relay.token('mira');

/** A typist and an agent who go as fast as they can, and a second client that watches. */
async function busyDocument() {
  const page = await (await relay.agent()).page('Start');
  const [typist, watcher] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token)));
  const typing = setInterval(() => typist.ydoc.getText('keys').insert(0, 'k'), 1);
  const answered = [];
  const writing = (async () => {
    for (let count = 0; ; count++) {
      answered.push(await page.agent.call('add_prose_page', { docId: page.docId, content: `Call ${count}` }));
    }
  })();
  const over = Promise.allSettled([writing, watcher.closed]).then(() => clearInterval(typing));
  return { docId: page.docId, watcher, answered, over };
}

for (const [signal, rounds] of [['SIGKILL', 5], ['SIGTERM', 1]]) {
  test(`after ${signal} under load, all that was seen or answered is there`, async () => {
    for (let round = 0; round < rounds; round++) {
      const documents = await Promise.all(Array.from({ length: 6 }, busyDocument));
      await until(() => documents.every(({ watcher, answered }) => watcher.updates.length > 50 && answered.length > 5));
      const code = await relay.stop(signal);
      await Promise.all(documents.map(({ over }) => over));
      await relay.start();

      for (const { docId, watcher, answered } of documents) {
        const after = await Socket.join(relay, docId, token);
        for (const [client, clock] of Y.decodeStateVector(Y.encodeStateVector(watcher.ydoc))) {
          assert(Y.getState(after.ydoc.store, client) >= clock);
        }
        answered.forEach(({ id }, count) => assert.deepEqual(after.lines(id), [`Call ${count}`]));
        if (signal === 'SIGTERM') assert.deepEqual([code, (await watcher.closed).code], [0, 1012]);
      }
    }
  });
}

test('SIGTERM lets a call that is in flight finish', async () => {
  const page = await (await relay.agent()).page();
  const call = { name: 'docushark_set_prose', arguments: { docId: page.docId, content: 'Last words' } };
  const text = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: call });
  const socket = connect(new URL(relay.mcpUrl).port, '127.0.0.1');
  const headers = `host: localhost\r\nauthorization: Bearer ${relay.staticToken}\r\nexpect: 100-continue`;
  let answer = '';
  socket.on('data', (more) => (answer += more));
  socket.write(`POST /mcp HTTP/1.1\r\n${headers}\r\ncontent-length: ${text.length}\r\n\r\n`);
  await until(() => answer.includes('100 Continue'));
  relay.log = '';
  const stopped = relay.stop();
  await until(() => relay.log.includes('stopping'));
  socket.write(text);

  assert.equal(await stopped, 0);
  assert.match(answer, /"ok":true/);
  await relay.start();
  assert.equal(await page.html(), '<p>Last words</p>');
});
