// Pods while Redis, PostgreSQL or another pod is away. `loadtest chaos` mixes these at random.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Relay } from './support/relay.js';
import { podVariables, startPostgres, startRedis } from './support/services.js';
import { Socket } from './support/socket.js';
import { eventually, until } from './support/wait.js';

const [postgres, redis] = await Promise.all([startPostgres({ tls: true }), startRedis()]);
const env = { ...podVariables(postgres, redis), RELAY_UNLOAD_AFTER_SECS: '0', RELAY_HISTORY_DAYS: '0' };
const pods = await Promise.all([0, 1].map(() => Relay.start({ env })));
const token = await pods[0].token('mira');
const agents = await Promise.all(pods.map((pod) => pod.agent(token)));

async function meet() {
  const page = await agents[0].page('Typed');
  const editors = await Promise.all(pods.map((pod) => Socket.join(pod, page.docId, token)));
  const agree = (text) => eventually(() => editors.forEach((editor) => assert.deepEqual(editor.lines(page.pageId), [text])));
  return { page, editors, agree };
}

test('without Redis pods converge with no further typing, and use it again once it is back empty', async () => {
  const { page, editors, agree } = await meet();
  await redis.stop();
  await editors[0].type(page.pageId, 'Typed', ' here');
  await page.as(agents[1]).call('edit_text', { edits: [{ find: 'Typed', replace: 'Written' }] });
  editors[0].announce(7, 1, { name: 'Mira' });
  await agree('Written here');
  assert.equal(await pods[1].metric('redis_up'), 0);

  await redis.start();
  await until(() => editors[1].presence.get(7)?.state);
  await Promise.all(editors.map((editor) => editor.close()));
});

test('a message that Redis drops leaves a gap, which the log fills', async () => {
  const { page, editors, agree } = await meet();
  for (const letter of 'abcde') {
    await redis.call('client', 'kill', 'type', 'pubsub');
    await editors[0].type(page.pageId, 'Typed', letter);
  }
  await agree('Typededcba');
  await Promise.all(editors.map((editor) => editor.close()));
});

test('while PostgreSQL is down nobody sees an edit, and afterwards everyone does', async () => {
  const { page, editors, agree } = await meet();
  const neighbour = await Socket.join(pods[0], page.docId, token);
  await postgres.stop();
  const typed = editors[0].type(page.pageId, 'Typed', ' late');
  await until(async () => (await pods[0].metric('commit_failures_total')) > 1);
  assert.match(await page.as(agents[1]).refusal('get_prose'), /^ERR_STORE_UNAVAILABLE/);
  assert.deepEqual(neighbour.lines(page.pageId), ['Typed']);

  await postgres.start();
  await typed;
  await agree('Typed late');
  await Promise.all([neighbour, ...editors].map((editor) => editor.close()));
});

test('a paused pod that wakes overwrites nothing, and catches up', async () => {
  const { page, editors, agree } = await meet();
  const stale = page.as(agents[1]).call('edit_text', { edits: [{ find: 'Typed', replace: 'Typed once' }] });
  pods[1].process.kill('SIGSTOP');
  const padding = 'x'.repeat(300_000);
  await page.call('insert_block', { position: 'end', content: padding });
  await page.call('delete_block', { anchor: padding });
  await editors[0].type(page.pageId, '', 'Still ');
  pods[1].process.kill('SIGCONT');

  await stale;
  await agree('Still Typed once');
  await Promise.all(editors.map((editor) => editor.close()));
});

test('documents, sockets and subscriptions return to zero', async () => {
  const page = await agents[0].page('a');
  await (await Socket.join(pods[0], page.docId, token, { dialect: 'DocuShark' })).close();
  for (let n = 0; n < 100; n++) {
    await agents[n % 2].attempt('get_prose', { docId: n % 3 ? page.docId : `unknown${n}` });
    (await Socket.open(`${pods[n % 2].socketUrl}/other${n}?token=${token}`)).ws.terminate();
  }
  await eventually(async () => {
    for (const pod of pods) assert.deepEqual([await pod.metric('documents'), await pod.metric('sockets')], [0, 0]);
    assert.equal(await redis.call('pubsub', 'channels'), '');
  });
});

test("a pod hears nothing of documents that its own clients do not have open", async () => {
  const before = await pods[1].metric('remote_entries_total');
  const page = await agents[0].page('Typed');
  await (await Socket.join(pods[0], page.docId, token)).type(page.pageId, 'Typed', '!');

  await eventually(async () => assert.match(await redis.call('pubsub', 'numsub', `remora:1:default/${page.docId}`), /\n1$/));
  assert.equal(await pods[1].metric('remote_entries_total'), before);
});

test('TLS to PostgreSQL checks the certificate', async () => {
  const withTls = { ...env, RELAY_DATABASE_URL: `${postgres.url}?sslmode=verify-full` };
  await assert.rejects(Relay.start({ env: withTls }), /storage.database_url cannot be used: .*certificate/);

  await Relay.start({ env: { ...withTls, SSL_CERT_FILE: postgres.certificate } });
  assert.match((await postgres.sql(`SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'remora'`)).stdout, /t/);
});

test('settings that would lose files, or that do nothing, are refused', async () => {
  await assert.rejects(Relay.start({ env: { RELAY_DATABASE_URL: postgres.url } }), /must share their files/);
  await assert.rejects(Relay.start({ env: { RELAY_REDIS_URL: redis.url } }), /set storage.database_url too/);
  const unreachable = { ...env, RELAY_DATABASE_URL: 'postgres://a:hunter2@127.0.0.1:1/b' };
  await assert.rejects(Relay.start({ env: unreachable }), ({ message }) => /cannot be used/.test(message) && !/hunter2/.test(message));
});
