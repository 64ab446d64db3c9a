// When storage fails, the error is clear and what is stored comes to no harm.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay, run } from './support/relay.js';
import { Socket } from './support/socket.js';
import { eventually, until } from './support/wait.js';

async function succeed(program, ...args) {
  const { code, stdout, stderr } = await run(program, args);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

const sql = (relay, statement) => succeed('sqlite3', join(relay.directory, 'data/remora.db'), statement);

async function withPage(options) {
  const relay = await Relay.start(options);
  return [relay, await (await relay.agent()).page('Kept'), await relay.token('mira')];
}

test('on a full disk nothing is answered or shown, and typing is stored once there is room', async () => {
  // A limit on the size of files stands in for the disk. Ignoring its signal makes writes fail instead.
  const [relay, page, token] = await withPage({ launcher: ['sh', '-c', 'trap "" XFSZ; exec "$@"', 'sh'] });
  const setRoom = (bytes) => succeed('prlimit', `--pid=${relay.process.pid}`, `--fsize=${bytes}:`);
  const [typist, watcher] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token)));
  await setRoom(0);

  assert.match(await page.agent.refusal('create_document', { name: 'First' }), /STORE_UNAVAILABLE.*may have landed/);
  assert.match(await page.agent.refusal('create_document', { name: 'Second' }), /STORE_UNAVAILABLE.*try again/);
  assert.equal(await page.html(), '<p>Kept</p>');
  assert.match(await page.agent.refusal('add_file', { docId: page.docId, fileName: 'a.txt', base64: 'YWJj' }), /STORE_UNAVAILABLE/);
  typist.prose(page.pageId).get(0).get(0).insert(4, ' and typed');
  assert.match(await page.refusal('insert_block', { position: 'end', content: 'No room' }), /STORE_UNAVAILABLE/);
  assert.deepEqual(watcher.lines(page.pageId), ['Kept']);
  assert.match(relay.log, /disk/);

  await setRoom('unlimited');
  await until(() => Socket.join(relay, page.docId, token, { ydoc: typist.ydoc }));
  await relay.restart('SIGKILL');
  assert.equal(await page.html(), '<p>Kept and typed</p>');
  assert(!(await page.agent.call('list_documents')).documents.some(({ name }) => name === 'Second'));
  assert.equal(await sql(relay, 'PRAGMA integrity_check'), 'ok');
});

test('a read-only directory is named', async () => {
  // Root may write anywhere, unless it gives that up.
  const [relay, page] = await withPage({ launcher: process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : [] });
  await relay.stop();
  await succeed('chmod', '-R', 'a-w', join(relay.directory, 'data'));
  await assert.rejects(relay.start(), /data.*Permission denied/);

  await succeed('chmod', '-R', 'u+w', join(relay.directory, 'data'));
  await relay.start();
  assert.equal(await page.html(), '<p>Kept</p>');
});

test('a damaged log entry closes its document alone, and nothing is written over it', async () => {
  const [relay, page, token] = await withPage();
  await page.write('Kept and more');
  const other = await page.agent.page('Other');
  await relay.stop('SIGKILL');
  const [entry, bytes] = (await sql(relay, "SELECT position, hex(yjs) FROM log WHERE operation = 'set_prose'")).split('|');
  const store = (hex) => sql(relay, `UPDATE log SET yjs = x'${hex}' WHERE position = ${entry}`);
  await store(bytes.slice(0, 20));
  await relay.start();

  assert.match(await page.refusal('get_prose'), /damaged/);
  assert.match(await page.refusal('set_prose', { content: 'Over it' }), /damaged/);
  const socket = await Socket.open(`${relay.socketUrl}/${page.docId}?token=${token}`).catch((error) => error);
  assert(socket instanceof Error || (await socket.closed));
  assert.match(relay.log, new RegExp(`damaged.*${page.docId}`));
  await other.write('Other words');
  assert.equal((await other.agent.call('search', { query: 'words' })).results.length, 1);

  await relay.stop();
  await store(bytes);
  await relay.start();
  await eventually(async () => assert.equal(await page.html(), '<p>Kept and more</p>'));
});

test('a database of a later release is refused, and left as it is', async () => {
  const [relay] = await withPage();
  await relay.stop();
  await sql(relay, 'INSERT INTO migrations VALUES (999)');
  const directory = join(relay.directory, 'data');
  const stored = () => readdirSync(directory).filter((it) => it.endsWith('.db')).map((it) => readFileSync(join(directory, it)));
  const before = stored();

  await assert.rejects(relay.start(), /999.*newer release/);
  assert.deepEqual(stored(), before);
});
