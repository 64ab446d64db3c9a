// Clients come and go on two pods for half an hour: REMORA_BIN_DIR=$PWD/target/release node e2e/soak.bench.js

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { Relay } from './support/relay.js';
import { podVariables, startPostgres, startRedis } from './support/services.js';
import { DIALECTS, Socket } from './support/socket.js';

const [MINUTES, UNLOAD_SECONDS] = [Number(process.env.MINUTES ?? 30), 2];

const [postgres, redis] = [await startPostgres(), await startRedis()];
const env = { ...podVariables(postgres, redis), RELAY_UNLOAD_AFTER_SECS: String(UNLOAD_SECONDS) };
const pods = [await Relay.start({ env }), await Relay.start({ env })];
const token = await pods[0].token('mira');
const agents = await Promise.all(pods.map((pod) => pod.agent(token)));

async function visit(number) {
  const page = await agents[number % 2].page('Start');
  const sockets = await Promise.all([0, 1, 2, 3].map((at) => Socket.join(pods[at % 2], page.docId, token, { dialect: DIALECTS[at >> 1] })));
  for (const socket of sockets) {
    socket.announce(socket.ydoc.clientID, 1, { user: { name: 'Mira' } });
    await socket.type(page.pageId, 'Start', ' more');
  }
  await page.as(agents[(number + 1) % 2]).call('insert_block', { position: 'end', content: 'End' });
  assert.equal(await page.html(), '<p>Start more more more more</p><p>End</p>');
  await sleep(1000);
  sockets.forEach(({ ws }, at) => (at === number % 4 ? ws.terminate() : ws.close()));
}

async function report(when) {
  await sleep(UNLOAD_SECONDS * 5000);
  for (const pod of pods) {
    const status = readFileSync(`/proc/${pod.process.pid}/status`, 'utf8');
    const [documents, sockets] = [await pod.metric('documents'), await pod.metric('sockets')];
    const [memory, files] = [status.match(/RssAnon:\s*(.*)/)[1], readdirSync(`/proc/${pod.process.pid}/fd`).length];
    console.log(when, JSON.stringify({ memory, files, documents, sockets, channels: await redis.call('pubsub', 'channels') }));
  }
}

test('memory, documents, sockets and subscriptions at rest', async () => {
  let visits = 0;
  await report('At the start');
  for (const third of [1, 2, 3]) {
    const end = Date.now() + MINUTES * 20_000;
    await Promise.all([0, 1, 2, 3].map(async () => {
      while (Date.now() < end) await visit(visits++);
    }));
    await report(`After ${third}/3, and ${visits} documents`);
  }
});
