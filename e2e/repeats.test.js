// Batches, idempotency keys and rate limits.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { Socket } from './support/socket.js';
import { until } from './support/wait.js';

const held = [];
const origin = await serve((_, response) => held.push(response));
const relay = await Relay.start({ env: { RELAY_BLOB_INGEST_ALLOWED_HOSTS: '127.0.0.1' } });
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const call = (name, args) => ({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: `docushark_${name}`, arguments: args } });
const append = (content) => ({ tool: 'insert_block', arguments: { position: 'end', content } });

describe('a batch', () => {
  test('is one update, and each step builds on those before it', async () => {
    const page = await agent.page('a');
    const mira = await Socket.join(relay, page.docId, token);
    const rewrite = { tool: 'docushark_set_prose', arguments: { content: 'x\n\nb' } };
    const { results } = await agent.call('batch', { docId: page.docId, steps: [append('b'), rewrite, append('c')] });
    await mira.sync();

    assert.deepEqual([results.length, mira.updates.length, mira.lines(page.pageId)], [3, 1, ['x', 'b', 'c']]);
    assert.equal(results[2].revision, (await page.read()).revision);
  });

  test('writes nothing if a step fails, and says which', async () => {
    const page = await agent.page('a');
    for (const [step, expected] of [
      [{ tool: 'delete_block', arguments: { anchor: 'z' } }, /^ERR_ANCHOR_NOT_FOUND: steps\[1\] \(delete_block\)/],
      [{ tool: 'delete_block', arguments: { blockId: 'z' } }, /steps\[1\].*`blockId`/],
      [{ tool: 'rename_document', arguments: { docId: 'other', name: 'x' } }, /whole batch/],
      [{ tool: 'get_prose' }, /only tools that change/],
      [{ tool: 'delete_document' }, /only tools that change/],
      [{ tool: 'batch' }, /cannot hold another/],
    ]) {
      assert.match(await agent.refusal('batch', { docId: page.docId, steps: [append('b'), step] }), expected);
    }
    await page.write('a\n\nc');
    assert.equal(await page.markdown(), 'a\n\nc');
  });
});

describe('an idempotency key', () => {
  test('is taken by every write, and by no read', async () => {
    for (const { name, inputSchema, annotations } of (await agent.listTools()).tools) {
      assert.equal('idempotencyKey' in inputSchema.properties, !annotations.readOnlyHint, name);
    }
    assert.match(await agent.refusal('create_document', { idempotencyKey: 'no spaces' }), /idempotencyKey/);
  });

  test('brings back the first answer after a crash, for its own caller and its own request', async () => {
    const [page, doomed] = [await agent.page('a'), await agent.page()];
    const calls = [
      ['insert_block', { docId: page.docId, position: 'end', content: 'b', idempotencyKey: 'k:1' }],
      ['create_document', { idempotencyKey: 'k:2' }],
      ['delete_document', { docId: doomed.docId, idempotencyKey: 'k:3' }],
    ];
    const play = () => Promise.all(calls.map(([name, args]) => agent.call(name, args)));
    const first = await play();
    await relay.restart('SIGKILL');

    assert.deepEqual(await play(), first);
    assert.equal(await page.markdown(), 'a\n\nb');
    assert.match(await agent.refusal('create_document', { idempotencyKey: 'k:1' }), /^ERR_IDEMPOTENCY_CONFLICT/);
    assert.notEqual((await (await relay.agent(token)).call(...calls[1])).id, first[1].id);
  });

  test('makes each write once, though the relay is killed while it runs', async () => {
    const page = await agent.page('start');
    const write = (n) => page.call('insert_block', { position: 'end', content: `line ${n}`, idempotencyKey: `line-${n}` });
    const numbers = Array.from({ length: 60 }, (_, n) => n);
    const writes = numbers.map(write);
    const settled = Promise.allSettled(writes);
    await Promise.race(writes);
    await relay.restart('SIGKILL');
    await settled;
    await Promise.all(numbers.map(write));

    assert.equal((await page.markdown()).split('\n\n').length, 61);
  });

  test('keeps a refusal about the request, but not a conflict', async () => {
    const page = await agent.page('a');
    const missing = ['delete_block', { anchor: 'b', idempotencyKey: 'missing' }];
    const stale = ['set_prose', { content: 'c', expectedRevision: (await page.read()).revision, idempotencyKey: 'stale' }];
    const refusal = await page.refusal(...missing);
    await page.call('insert_block', { position: 'end', content: 'b' });

    assert.equal(await page.refusal(...missing), refusal);
    assert.match(await page.refusal(...stale), /^ERR_STALE_WRITE/);
    await page.call('delete_block', { anchor: 'b' });
    await page.call(...stale);
  });

  test('asks a repeat to wait while the first attempt is running', async () => {
    const args = { docId: (await agent.page()).docId, fileName: 'a', url: origin, idempotencyKey: 'slow' };
    const first = agent.call('add_file', args);
    await until(() => held.length);
    const repeat = await relay.post(call('add_file', args));

    assert.equal(repeat.headers.get('retry-after'), '1');
    assert.match((await repeat.json()).result.content[0].text, /^ERR_IDEMPOTENCY_CONFLICT: .*still running/);
    held[0].end('bytes');
    assert.deepEqual(await first, await until(() => agent.call('add_file', args)));
  });
});

describe('rate limits', () => {
  const settings = '[tenancy.limits]\nwrites_per_sec = 1\nwrites_burst = 10\nreads_per_sec = 1\nreads_burst = 3';

  test('a call over the limit gets 429 with the wait in words, and the handshake costs nothing', async () => {
    const own = await Relay.start({ settings });
    for (let count = 0; count < 5; count++) await (await own.agent()).listTools();
    await (await own.agent()).call('list_documents');
    const refused = await until(async () => [await own.post(call('list_documents'))].find(({ status }) => status === 429));
    const { content, isError } = (await refused.json()).result;

    assert.deepEqual([refused.headers.get('retry-after'), isError, content[0].text], ['1', true, 'ERR_RATE_LIMIT']);
    assert.match(content[1].text, /wait 1 second/);
    assert.equal((await own.post(call('create_document'))).status, 200);
  });

  test('tools cannot use up what typing needs, and typing over the limit is slowed but never dropped', async () => {
    const own = await Relay.start({ settings });
    const [page, miras] = [await (await own.agent()).page('a'), await own.token('mira')];
    const [mira, ana] = await Promise.all([0, 1].map(() => Socket.join(own, page.docId, miras)));
    await until(async () => (await own.post(call('create_document'))).status === 429);
    for (let key = 0; key < 12; key++) await mira.type(page.pageId, 'a', 'k');

    assert.equal((await own.post(call('create_document'))).status, 429);
    await until(() => ana.lines(page.pageId)[0] === `a${'k'.repeat(12)}`);
  });
});
