// Three pods on one PostgreSQL and one Redis, behind nginx.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { WebsocketProvider } from 'y-websocket';
import WebSocket from 'ws';
import * as Y from 'yjs';

import { Agent } from './support/agent.js';
import { Relay, atExit } from './support/relay.js';
import { podVariables, startBalancer, startPostgres, startRedis } from './support/services.js';
import { Socket, refusedUpgrade, textOf } from './support/socket.js';
import { eventually, until } from './support/wait.js';

const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
const env = podVariables(postgres, redis);
const startPods = (more) => Promise.all([0, 1, 2].map(() => Relay.start({ env: { ...env, ...more } })));
const pods = await startPods();
const [balancer, token, mirasToken] = [await startBalancer(pods), await pods[0].token('agent'), await pods[1].token('mira')];
const agents = await Promise.all(pods.map((pod) => pod.agent(token)));
const balanced = await Agent.connect(balancer.mcpUrl, token);
atExit(() => balanced.close());
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const appending = (content) => ({ position: 'end', content });

test("editors and agents on different pods see each other's edits and cursors", async () => {
  const page = await balanced.page('One');
  const editors = [];
  for (const pod of pods) {
    editors.push(await Socket.join(pod, page.docId, mirasToken));
    editors.at(-1).announce(editors.length, 1, { name: 'Mira' });
  }
  editors.push(await Socket.join(balancer, page.docId, mirasToken));
  await Promise.all(editors.map((editor) => editor.type(page.pageId, 'One', '!')));
  await page.call('insert_block', appending('Two'));

  await eventually(() => editors.forEach((editor) => assert.deepEqual(editor.lines(page.pageId), ['One!!!!', 'Two'])));
  const seenBy = (editor) => [1, 2, 3].filter((client) => editor.presence.has(client));
  await eventually(() => assert.deepEqual(editors.map(seenBy), [[2, 3], [1, 3], [1, 2], [1, 2, 3]]));
  await until(() => editors.every((editor) => Array.from(editor.presence.values()).some(({ state }) => state?.changed)));
  await editors[0].close();
  await until(() => editors[1].presence.get(1).state === null);
});

test('a read on any pod includes every answered write, and so does the list', async () => {
  const page = await agents[0].page('0');
  for (let n = 1; n <= 30; n++) {
    await page.as(agents[n % 3]).call('edit_text', { edits: [{ find: `${n - 1}`, replace: n }] });
    assert.equal(await page.as(agents[(n + 1) % 3]).markdown(), `${n}`);
  }
  await Promise.all(agents.map((agent, name) => agent.call('rename_document', { docId: page.docId, name })));
  const { name } = await balanced.call('get_document', { docId: page.docId });
  await eventually(async () => assert.equal((await balanced.call('list_documents')).documents[0].name, name));
});

test('of 20 writes with one expectedRevision exactly one wins', async () => {
  const page = await balanced.page('Start');
  const { revision: expectedRevision } = await page.read();
  const results = await times(20, (n) => balanced.attempt('set_prose', { docId: page.docId, content: `Writer ${n}`, expectedRevision }));
  const refusals = results.filter(({ isError }) => isError).map(({ content }) => content[0].text.split(':')[0]);

  assert.deepEqual(refusals, Array(19).fill('ERR_STALE_WRITE'));
  assert.equal(await page.markdown(), `Writer ${results.findIndex(({ isError }) => !isError)}`);
});

test('20 writes with one idempotencyKey have one effect, and 20 without have 20', async () => {
  const page = await balanced.page('Start');
  const call = { docId: page.docId, ...appending('Once'), idempotencyKey: 'once' };
  const results = await times(20, () => balanced.attempt('insert_block', call));
  const first = await balanced.call('insert_block', call);
  for (const { isError, content, structuredContent } of results) {
    if (isError) assert.match(content[0].text, /^ERR_IDEMPOTENCY_CONFLICT/);
    else assert.deepEqual(structuredContent, first);
  }
  await times(20, (n) => page.call('insert_block', appending(`Line ${n}`)));

  const lines = (await page.markdown()).split('\n\n');
  assert.deepEqual([lines.length, new Set(lines).size], [22, 22]);
});

test('the merge holds when the read, the typing and the writes reach different pods', async () => {
  const page = await agents[1].page('Draft');
  await page.as(await pods[2].agent(mirasToken)).write('Ship on Monday.\n\nRisks: none.');
  await page.as(agents[0]).markdown();
  await (await Socket.join(pods[2], page.docId, mirasToken)).type(page.pageId, 'none', ' so far');

  assert((await page.write('Ship on Friday.\n\nRisks: none.')).merged);
  await page.as(agents[2]).write('Ship on Sunday.\n\nRisks: none.');
  assert.equal(await page.markdown(), 'Ship on Sunday.\n\nRisks: none so far.');
});

test('twenty sockets that create one document on three pods end with one document', async () => {
  const connect = (n) => {
    const provider = new WebsocketProvider(pods[n % 3].socketUrl, 'new', new Y.Doc(), { WebSocketPolyfill: WebSocket, params: { token }, disableBc: true });
    atExit(() => (provider.destroy(), provider.doc.destroy()));
    provider.doc.getMap('marks').set(`${n}`, true);
    return provider.doc;
  };
  process.setMaxListeners(50);
  const docs = await times(20, connect);

  await until(() => docs.every((doc) => doc.getMap('marks').size === 20));
  for (const doc of docs) assert.deepEqual([doc.getArray('prosePageOrder').toJSON(), doc.getMap('canvasPages').size], [['main'], 1]);
});

test('neither typists nor a fast agent on other pods starve a slow call', async () => {
  const page = await agents[0].page('Typed\n\nCounted');
  const { id: quiet } = await agents[0].call('add_prose_page', { docId: page.docId, content: 'Quiet' });
  const typists = await times(3, () => Socket.join(pods[1], page.docId, mirasToken));
  let isBusy = true;
  const keepOn = async (step) => {
    while (isBusy) await step();
  };
  const load = typists.map((typist) => keepOn(() => typist.type(page.pageId, 'Typed', '.')));
  for (let n = 0; n < 10; n++) {
    const { revision: expectedRevision } = await page.read({ pageId: quiet });
    await page.write(`Quiet ${n}`, { pageId: quiet, expectedRevision });
    await page.call('edit_text', { edits: [{ find: 'Counted', replace: 'Counted+' }] });
  }
  load.push(keepOn(() => agents[2].call('set_fields', { docId: page.docId, fields: [{ name: 'n', value: Math.random() }] })));
  const nodes = Array.from({ length: 150 }, (_, id) => ({ id }));
  await agents[0].call('generate_diagram', { docId: page.docId, nodes, edges: nodes.map(({ id }) => ({ from: id, to: (id * 7) % 150 })) });
  isBusy = false;
  await Promise.all(load);

  assert.match(await page.markdown(), /Counted\+{10}$/);
  assert((await pods[0].metric('lost_races_total')) > 0);
});

test('a deletion and a revocation reach the sockets of every pod, and a JWT works on all', async () => {
  const [page, other, jwt] = [await agents[0].page('a'), await agents[0].page('b'), await pods[0].token('ana', '--jwt')];
  const [deleted, revoked] = [await Socket.join(pods[1], page.docId, jwt), await Socket.join(pods[2], other.docId, jwt)];
  await agents[0].call('delete_document', { docId: page.docId });
  assert.equal((await deleted.closed).code, 4410);

  const id = (await pods[0].command('token', 'list')).stdout.match(/^(\S+).*ana$/m)[1];
  await pods[1].command('token', 'revoke', '--', id);
  assert.match((await revoked.closed).reason, /NOT_AUTHENTICATED/);
});

test('a rolling restart under load loses nothing, and fails no call', async () => {
  const page = await balanced.page('Typed');
  const provider = new WebsocketProvider(balancer.socketUrl, page.docId, new Y.Doc(), { WebSocketPolyfill: WebSocket, params: { token }, disableBc: true });
  atExit(() => (provider.destroy(), provider.doc.destroy()));
  const paragraph = await until(() => provider.doc.getXmlFragment(`prose:${page.pageId}`).get(0));
  let [isRolling, calls, keys] = [true, 0, 0];
  const typing = setInterval(() => paragraph.get(0).insert(5 + keys++, '.'), 10);
  const calling = times(3, async () => {
    while (isRolling) await page.call('insert_block', appending(`Call ${calls++}`));
  });
  const rolling = async () => {
    for (const pod of pods) {
      const [socket, stopped] = [await Socket.join(pod, page.docId, token), pod.stop()];
      await until(async () => (await fetch(`${pod.url}/ready`)).status === 503);
      assert.equal((await refusedUpgrade(`${pod.socketUrl}/${page.docId}?token=${token}`))[0], 503);
      assert.deepEqual([(await socket.closed).code, await stopped], [1012, 0]);
      await pod.start();
    }
  };
  await Promise.all([calling, rolling().finally(() => (clearInterval(typing), (isRolling = false)))]);

  await eventually(async () => assert((await page.markdown()).startsWith(`Typed${'.'.repeat(keys)}\n`)));
  await eventually(() => assert.equal(new Set(paragraph.parent.toArray().map(textOf)).size, calls + 1));
  assert.equal(paragraph.parent.length, calls + 1);
});

test('a rate limit holds across pods, for calls and for typing', async (t) => {
  const limited = await startPods({ RELAY_READS_PER_SEC: '20', RELAY_READS_BURST: '40', RELAY_WRITES_PER_SEC: '100', RELAY_WRITES_BURST: '10' });
  const page = await (await limited[0].agent(token)).page('Typed');
  const typists = await Promise.all(limited.map((pod) => Socket.join(pod, page.docId, token)));
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'docushark_get_skills' } };
  await until(async () => (await Promise.all(limited.map((pod) => pod.metric('redis_up')))).every(Boolean));
  const [start, counts] = [Date.now(), { calls: 0, keys: 0 }];
  const repeat = async (kind, step) => {
    while (Date.now() - start < 6000) if (await step()) counts[kind]++;
  };
  await Promise.all([
    ...limited.map((pod) => repeat('calls', () => pod.post(body, { token }).then(async (it) => (await it.text(), it.ok)))),
    ...typists.map((typist) => repeat('keys', () => typist.type(page.pageId, 'Typed', '.').then(() => true))),
  ]);
  const seconds = (Date.now() - start) / 1000;

  t.diagnostic(`${JSON.stringify(counts)} in ${seconds} s`);
  assert(counts.calls > 40 && counts.calls <= 1.1 * (40 + 20 * seconds));
  assert(counts.keys <= 1.1 * (20 + 100 * seconds));
  await Promise.all(limited.map((pod) => pod.stop()));
});

test("a killed pod's cursors go, and a living one's stay", async (t) => {
  const page = await agents[0].page('a');
  const [doomed, quiet, watcher] = await Promise.all(pods.map((pod) => Socket.join(pod, page.docId, token)));
  [quiet, doomed].forEach((socket, client) => socket.announce(client, 1, { name: 'Mira' }));
  await until(() => watcher.presence.has(0) && watcher.presence.has(1));
  const start = Date.now();
  await pods[0].restart('SIGKILL');

  await until(() => watcher.presence.get(1).state === null, { seconds: 30 });
  t.diagnostic(`gone after ${Date.now() - start} ms`);
  assert.deepEqual(watcher.presence.get(0).state, { name: 'Mira' });
});
