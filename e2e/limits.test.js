// Each limit admits its last value, and refuses the next by name. The relay's memory is capped meanwhile.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import * as Y from 'yjs';

import { Relay } from './support/relay.js';
import { CHUNK, Socket, updateFrame } from './support/socket.js';
import { until } from './support/wait.js';

const relay = await Relay.start({ launcher: ['prlimit', `--data=${4 * 2 ** 30}`] });
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);

const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const letters = (count) => 'x'.repeat(count);
const namesLimit = (message, limit) => assert.match(message.replaceAll(',', ''), new RegExp(`\\b${limit}\\b`));
const node = (at) => ({ id: `n${at}` });

for (const [what, limit, tool, argumentsOf] of [
  ['characters of a name', 1000, 'rename_document', (n) => ({ name: '漢'.repeat(n) })],
  ["characters of a page's name", 1000, 'add_prose_page', (n) => ({ name: '漢'.repeat(n) })],
  ['bytes of a folder', 1024, 'move_document', (n) => ({ folder: letters(n) })],
  ['tags', 100, 'set_tags', (n) => ({ tags: list(n, (at) => `t${at}`) })],
  ['characters of a tag', 100, 'set_tags', (n) => ({ tags: [letters(n)] })],
  ['bytes of content', 2 ** 20, 'set_prose', (n) => ({ content: letters(n) })],
  ['edits', 200, 'edit_text', (n) => ({ edits: list(n, (at) => ({ find: `w${at}.`, replace: 'v' })) })],
  ['steps', 100, 'batch', (n) => ({ steps: list(n, (at) => ({ tool: 'rename_document', arguments: { name: `N${at}` } })) })],
  ['nodes', 500, 'generate_diagram', (n) => ({ nodes: list(n, node) })],
  ['edges', 1000, 'generate_diagram', (n) => ({ nodes: list(500, node), edges: list(n, (at) => ({ from: `n${at % 498}`, to: `n${(at % 498) + 1 + (at & 1)}` })) })],
  ['groups', 100, 'generate_diagram', (n) => ({ nodes: list(n, (at) => ({ ...node(at), group: `g${at}` })) })],
  ['shapes', 5000, 'add_shapes', (n) => ({ shapes: list(n, (at) => ({ kind: 'rectangle', x: at * 200 })) })],
  ['units from the origin', 10_000_000, 'add_shape', (n) => ({ shape: { kind: 'rectangle', x: n } })],
  ['bytes of a label', 20_000, 'add_shape', (n) => ({ shape: { kind: 'rectangle', text: letters(n) } })],
  ['waypoints', 1000, 'add_shape', (n) => ({ shape: { kind: 'connector', waypoints: list(n, (x) => ({ x, y: 0 })) } })],
  ['bytes of Mermaid', 200_000, 'generate_diagram', (n) => ({ mermaid: 'graph TD\na --> b\n%% '.padEnd(n, 'x') })],
  ['edges in Mermaid', 1000, 'generate_diagram', (n) => ({ mermaid: `graph TD\n${list(n, (at) => `n${at % 498} --> n${(at % 498) + 1 + (at & 1)}`).join('\n')}` })],
  ["bytes of a shape's id", 256, 'add_shape', (n) => ({ shape: { kind: 'rectangle', id: letters(n) } })],
  ["bytes of a diagram's id", 256, 'generate_diagram', (n) => ({ nodes: [node(0)], diagramId: letters(n) })],
  ['characters of a search', 500, 'search', (n) => ({ query: 'a '.repeat(n).slice(1, n) + 'b', docId: undefined })],
  ['conditions', 20, 'query_documents', (n) => ({ query: list(n, (at) => `tag: t${at}`).join('\n'), docId: undefined })],
  ['characters of a comment', 10_000, 'add_comment', (n) => ({ quote: 'w0.', text: '漢'.repeat(n) })],
]) {
  test(`${limit} ${what}`, async () => {
    const { docId } = await agent.page(list(201, (at) => `w${at}.`).join(' '));
    const before = await agent.call('get_document', { docId });

    namesLimit(await agent.refusal(tool, { docId, ...argumentsOf(limit + 1) }), limit);
    assert.deepEqual(await agent.call('get_document', { docId }), before);
    await agent.call(tool, { docId, ...argumentsOf(limit) });
  });
}

for (const [what, limit, tool, args] of [
  ['open threads', 1000, 'add_comment', { quote: 'Word', text: 'Why?' }],
  ['open suggestions', 200, 'insert_block', { position: 'end', content: 'More', suggest: true }],
  ['named versions', 100, 'save_version', { name: 'Draft' }],
]) {
  test(`${limit} ${what}`, async () => {
    const { docId } = await agent.page('Word');
    const add = async () => (await relay.operate(tool, { docId, ...args })).json();
    for (let made = 0; made < limit; made += 20) assert((await Promise.all(list(20, add))).every((it) => !it.error));
    namesLimit((await add()).error, limit);
  });
}

test('100 calls in a JSON-RPC batch', async () => {
  const send = async (count) => (await relay.post(list(count, (id) => ({ jsonrpc: '2.0', id, method: 'ping' })))).json();
  assert.equal((await send(100)).length, 100);
  namesLimit((await send(101)).error.message, 100);
});

test('50 query blocks are run, and the next says that it was not', async () => {
  const { queries } = await (await agent.page('```query\ntag: none\n```\n\n'.repeat(51))).read();
  assert.equal(queries.filter((it) => it.result).length, 50);
  namesLimit(queries[50].error, 50);
});

test('a PNG is scaled down to 4000 pixels', async () => {
  const { docId } = await agent.page();
  await agent.call('add_shape', { docId, shape: { kind: 'rectangle', w: 9000 } });
  const { content } = await agent.attempt('render_page', { docId, maxSize: 4001 });
  assert.equal(Buffer.from(content.find((it) => it.type === 'image').data, 'base64').readUInt32BE(16), 4000);
});

test('an export holds 32 MiB of files and formulas of 8 KiB, and keeps the rest in words', async () => {
  const { docId } = await agent.page(`$$\n${letters(8192)}\n$$\n\n$$\n${letters(8193)}\n$$`);
  const { blobRef } = await agent.call('add_file', { docId, fileName: 'a.png', base64: btoa(letters(4 << 20)), position: 'end' });
  for (let copy = 0; copy < 8; copy++) await agent.call('add_file', { docId, fileName: 'a.png', blobRef, position: 'end' });
  const { content, fixes } = await (await relay.operate('export_document', { docId, format: 'html', unknown: 1 })).json();

  assert.deepEqual([content.split('src="data:').length - 1, ...fixes.map((it) => it.action)], [8, 'dropped_unknown', 'dropped']);
  assert.deepEqual([content.split('<math').length - 1, content.includes(letters(8193))], [1, true]);
});

function updateWith(value) {
  const ydoc = new Y.Doc();
  ydoc.getMap('extra').set('key', value);
  return updateFrame(Y.encodeStateAsUpdate(ydoc));
}

function chunk(id, index, count, data = []) {
  const header = Buffer.alloc(25, id).fill(CHUNK, 0, 1);
  header.writeUInt32BE(index, 17);
  header.writeUInt32BE(count, 21);
  return Buffer.concat([header, Buffer.from(data)]);
}

const nested = (depth) => (depth ? [nested(depth - 1)] : 0);
for (const [what, limit, send] of [
  ['levels of a value', 100, (socket, n) => socket.send(updateWith(nested(n)))],
  ['chunks', 4096, (socket, n) => socket.send(...list(n, (at) => chunk(1, at, n, at ? [] : updateWith(0))))],
  ['unfinished messages', 4, (socket, n) => socket.send(...list(n, (id) => chunk(id, 0, 2)))],
  ['bytes in chunks', 64 << 20, (socket, n) => socket.send(...list(257, (at) => chunk(1, at, 258, Buffer.alloc(at < 256 ? 1 << 18 : n - (64 << 20)))))],
  ['bytes of presence', 65_536, (socket, n) => socket.announce(1, 1, letters(n - 2))],
]) {
  test(`${limit} ${what} on a socket`, async () => {
    const { docId } = await agent.page();
    const [within, past] = await Promise.all([0, 1].map(() => Socket.join(relay, docId, token, { dialect: 'DocuShark' })));
    send(past, limit + 1);
    await past.closed;
    namesLimit(past.errors[0], limit);
    send(within, limit);
    await within.heartbeat();
    assert.deepEqual(within.errors, []);
  });
}

test('a socket speaks for 32 clients', async () => {
  const { docId } = await agent.page();
  const [speaker, other] = await Promise.all([0, 1].map(() => Socket.join(relay, docId, token)));
  for (let client = 1; client <= 33; client++) speaker.announce(client, 1, {});
  speaker.announce(1, 2, 'last');
  await until(() => other.presence.get(1)?.clock === 2);
  assert.equal(Array.from(other.presence.keys()).filter((client) => client <= 33).length, 32);
});
