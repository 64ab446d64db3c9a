// What an operator does: a bucket, backups, moving to PostgreSQL, and watching it all.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { parseAllDocuments } from 'yaml';

import { serve } from './support/mock.js';
import { Relay, root, temporaryDirectory } from './support/relay.js';
import { startBucket, startPostgres } from './support/services.js';
import { Socket } from './support/socket.js';
import { until } from './support/wait.js';

const [postgres, bucket] = await Promise.all([startPostgres(), startBucket()]);
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');

const client = (relay, token) => (path, body, method = 'POST') =>
  fetch(relay.url + path, { method, headers: { authorization: `Bearer ${token}` }, body: body?.constructor === Object ? JSON.stringify(body) : body });

test('with a bucket, files go up and down by signed addresses, and only under their own hash', async () => {
  const relay = await Relay.start({ env: { ...bucket, RELAY_R2_KEY_PREFIX: 'signed/' } });
  const [send, bytes, agent] = [client(relay, await relay.token('mira')), randomBytes(12 << 20), await relay.agent()];
  const api = async (step, body) => (await send(`/api/v1/blobs/${hashOf(bytes)}/${step}`, body)).json();
  const { url } = await api('upload-url', { size: bytes.length });
  const put = async (body) => (await fetch(url, { method: 'PUT', body })).status;

  assert.equal(await put('other bytes'), 200);
  assert.match((await api('finalize', {})).error, /^ERR_BAD_BLOB_REF/);
  assert.equal(await put(bytes), 200);
  assert.equal((await api('finalize', { mimeType: 'application/pdf' })).size, bytes.length);
  assert.equal(await put(Buffer.alloc(bytes.length)), 200);
  assert.deepEqual(await api('upload-url', { size: bytes.length }), { exists: true });
  assert.match((await (await send(`/api/v1/blobs/${hashOf('')}/upload-url`, { size: 2 ** 30 })).json()).error, /^ERR_FILE_TOO_LARGE/);

  const { docId } = await agent.page();
  await agent.call('add_file', { docId, fileName: 'a.pdf', blobRef: hashOf(bytes) });
  for (const { url: address } of [await api('download-url'), await agent.call('get_file', { docId, blobRef: hashOf(bytes) })]) {
    assert.equal(hashOf(Buffer.from(await (await fetch(address)).arrayBuffer())), hashOf(bytes));
    assert.equal((await fetch(address.split('?')[0])).status, 403);
  }
});

test('without a bucket, files go through the relay, for those who may', async () => {
  const relay = await Relay.start();
  const [mira, viewer] = [client(relay, await relay.token('mira')), client(relay, await relay.token('vi', '--role', 'viewer'))];
  const [path, status] = [`/api/blobs/${hashOf('abc')}`, async (response) => (await response).status];

  assert.equal(await status(mira(`/api/v1/blobs/${hashOf('abc')}/upload-url`, { size: 3 })), 409);
  assert.deepEqual(await Promise.all([mira(path, undefined, 'HEAD'), mira(path, 'abd'), viewer(path, 'abc'), client(relay, 'x')(path, 'abc')].map(status)), [404, 400, 403, 401]);
  assert.deepEqual([await status(mira(path, 'abc')), await status(viewer(path, undefined, 'HEAD'))], [200, 204]);
  assert.equal(await (await viewer(path, undefined, 'GET')).text(), 'abc');
});

test('a backup under load, a move to PostgreSQL, and a backup of that each hold everything', async () => {
  const first = await Relay.start();
  const token = await first.token('mira');
  const page = await (await first.agent(token)).page('Typed\n\nAlpha');
  const { blobRef } = await page.call('add_file', { fileName: 'a.txt', base64: 'YWJj', pageId: undefined });
  // Merge bases are saved a moment after the call, or on stopping.
  await first.restart();
  const mira = await Socket.join(first, page.docId, token);
  await mira.type(page.pageId, 'Typed', ' before');
  const backUp = async (relay) => {
    const directory = join(temporaryDirectory(), 'backup');
    assert.equal((await relay.command('backup', directory)).stdout, 'Copied 1 documents and 1 files.\n');
    assert.match((await relay.command('backup', directory)).stderr, /is not empty/);
    return directory;
  };
  const typing = setInterval(() => mira.ydoc.getText('noise').insert(0, '.'), 2);
  const backups = [await backUp(first).finally(() => clearInterval(typing))];

  const cluster = { ...bucket, RELAY_DATABASE_URL: postgres.url, RELAY_DATA_DIR: join(first.directory, 'data'), RELAY_DRAIN_SECS: '0' };
  const mover = Relay.prepare({ env: cluster });
  assert.match((await mover.command('migrate')).stderr, /already serving/);
  await first.stop();
  assert.equal((await mover.command('migrate')).code, 0);
  assert.match((await mover.command('migrate')).stderr, /not empty/);
  const relays = [await Relay.start({ env: cluster })];
  backups.push(await backUp(relays[0]));
  for (const backup of backups) {
    const env = { RELAY_DATA_DIR: temporaryDirectory() };
    assert.equal((await Relay.prepare({ env }).command('restore', backup)).code, 0);
    relays.push(await Relay.start({ env }));
  }

  for (const relay of relays) {
    const own = page.as(await relay.agent(token));
    await own.write('Typed\n\nBeta');
    assert.equal(await own.markdown(), 'Typed before\n\nBeta');
    assert.equal((await own.agent.call('get_file', { docId: page.docId, blobRef, raw: true })).base64, 'YWJj');
  }
  assert.match((await mover.command('restore', temporaryDirectory())).stderr, /is not a backup/);
});

test("a tool call is one trace that continues the caller's, and no token or text is in what is watched", async () => {
  let exported = Buffer.alloc(0);
  const collector = await serve(async (request, response) => {
    exported = Buffer.concat([exported, ...(await request.toArray())]);
    response.end();
  });
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector, OTEL_BSP_SCHEDULE_DELAY: '50', RELAY_LOG_FORMAT: 'json', RUST_LOG: 'trace' };
  const relay = await Relay.start({ env });
  const [trace, parent] = [randomBytes(16), randomBytes(8)];
  const params = { name: 'docushark_create_document', arguments: { name: 'Confidential', content: 'Confidential' } };
  const headers = { traceparent: `00-${trace.toString('hex')}-${parent.toString('hex')}-01` };
  await relay.post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }, { headers });
  await until(() => ['POST /mcp', 'create_document', 'draft', 'commit'].every((name) => exported.includes(name)));
  const metrics = await (await fetch(`${relay.url}/metrics`)).text();
  await relay.stop();

  const count = (bytes) => exported.toString('latin1').split(bytes.toString('latin1')).length - 1;
  assert.deepEqual([count(trace), count(parent)], [4, 1]);
  assert.match(metrics, /^relay_tool_calls_total\{tool="create_document",outcome="ok"\} 1$/m);
  assert.equal(JSON.parse(relay.log.trim().split('\n').at(-1)).message, 'stopping');
  for (const secret of ['Confidential', relay.staticToken]) assert(![exported, metrics, relay.log].some((it) => it.includes(secret)));

  const dashboard = readFileSync(join(root, 'deploy/grafana.json'), 'utf8');
  for (const { expr } of JSON.parse(dashboard).panels.flatMap((panel) => panel.targets)) {
    for (const [name] of expr.matchAll(/relay_\w+/g)) assert(metrics.includes(`\n${name}`), name);
  }
});

test('the files in deploy/ parse, and set only variables that exist', () => {
  const known = readFileSync(join(root, 'relay/src/settings/sources.rs'), 'utf8');
  for (const name of readdirSync(join(root, 'deploy')).filter((it) => /yaml$|Dockerfile$/.test(it))) {
    const text = readFileSync(join(root, 'deploy', name), 'utf8');
    if (name.endsWith('yaml')) assert.deepEqual(parseAllDocuments(text).flatMap(({ errors }) => errors), []);
    for (const [, variable] of text.matchAll(/\bRELAY_(\w+)/g)) assert(known.includes(`("${variable}",`), variable);
  }
});
