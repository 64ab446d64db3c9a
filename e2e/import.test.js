// Taking over a DocuShark data directory.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import * as Y from 'yjs';

import { Client, localDocument } from './support/docushark.js';
import { Relay, temporaryDirectory } from './support/relay.js';
import { paragraph } from './support/socket.js';

const sha = (text) => createHash('sha256').update(text).digest('hex');
const blobPath = (hash) => `blobs/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`;

function directoryOf(files) {
  const directory = temporaryDirectory();
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, 'relay_documents', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  }
  return directory;
}

/** A Y.Doc as old relays stored it, with one paragraph and no list of pages, and its file. */
function history(text, version) {
  const [ydoc, header] = [new Y.Doc(), Buffer.from('DSKY\x01'.padEnd(16, '\0'))];
  const block = paragraph(text);
  block.setAttribute('id', 'blk-1');
  ydoc.getXmlFragment('prose:page-p').push([block]);
  header.writeBigUInt64LE(BigInt(version), 8);
  return { ydoc, file: Buffer.concat([header, Y.encodeStateAsUpdate(ydoc)]) };
}

const json = (id) => ({ ...localDocument(id), serverVersion: 5, modifiedAt: 1_790_000_090_000, ownerId: 'ana', ownerName: 'Ana', sharedWith: [{ userId: 'bo', userName: 'Bo', permission: 'view', sharedAt: 7 }] });
const [live, stale, ours, theirs, lost] = [history('Hi, typed live', 5), history('Hi, outdated', 4), ...['ours', 'theirs', 'lost'].map(sha)];
const home = 'workspaces/default';
const source = directoryOf({
  [`${home}/index.json`]: Object.fromEntries(['live', 'stale', 'plain', 'torn', 'cut', 'missing'].map((id) => [id, { id }])),
  ...Object.fromEntries(['live', 'stale', 'torn', 'unlisted'].map((id) => [`${home}/docs/${id}.json`, json(id)])),
  [`${home}/docs/plain.json`]: `\uFEFF${JSON.stringify({ ...json('plain'), blobReferences: [ours] }, null, 2).replaceAll('\n', '\r\n')}`,
  [`${home}/docs/cut.json`]: '{"id": "cut", ',
  [`${home}/docs/live.ydoc`]: live.file,
  [`${home}/docs/stale.ydoc`]: stale.file,
  [`${home}/docs/torn.ydoc`]: live.file.subarray(0, 30),
  [`${home}/deleted-ids.json`]: { gone: { deletedAtMs: 1, lastServerVersion: 2, ownerId: 'ana' } },
  [`${home}/collections.json`]: [{ id: 'c1', name: 'Old form' }],
  'workspaces/.trash/index.json': 'not JSON',
  'workspaces/blue/index.json': {},
  [blobPath(ours)]: 'ours',
  [blobPath(theirs)]: 'theirs',
  'blob_index.json': { [ours]: { mimeType: 'text/plain' } },
  'blob_acl.json': [{ workspace: 'default', hash: ours }, { workspace: 'blue', hash: theirs }, { workspace: 'default', hash: lost }],
  '../mcp_token': 'their-static-token\n',
});
const snapshot = () => readdirSync(source, { recursive: true }).map((name) => join(source, name)).map((path) => [path, statSync(path).isFile() && readFileSync(path), statSync(path).mtimeMs]);

const before = snapshot();
const relay = Relay.prepare();
const first = await relay.command('import', 'docushark', source);
await relay.launch();
const [ana, bo] = await Promise.all(['ana', 'bo'].map(async (name) => new Client(relay, await relay.token(name, '--role', 'member', '--jwt'))));

test('it takes what it can read, names what it cannot, and leaves the source as it is', () => {
  assert.match(first.stdout, /workspace blue is imported, but[^]*Imported 3 documents and 2 files/);
  assert.deepEqual(first.stderr.match(/\w+(\.\w+)?(?=: )/g).filter((name) => /\.|^\w{64}$/.test(name)), ['torn.ydoc', 'cut.json', 'missing.json', lost]);
  assert.equal(first.code, 1);
  assert.deepEqual(snapshot(), before);
});

test('owners, shares, versions, lists, tombstones, files and the static token carry over', async () => {
  assert.deepEqual(await bo.get('/api/docs/plain'), { ...json('plain'), isRelayDocument: true, blobReferences: [ours] });
  assert.equal((await bo.send('PUT', '/api/docs/plain', json('plain'))).status, 403);
  assert.equal((await ana.send('PUT', '/api/docs/gone', json('gone'))).status, 410);
  assert.deepEqual((await ana.get('/api/collections')).collections, [{ id: 'c1', name: 'Old form' }]);
  const [own, foreign] = await Promise.all([ours, theirs].map((hash) => ana.fetch('GET', `/api/blobs/${hash}`)));
  assert.deepEqual([await own.text(), own.headers.get('content-type'), foreign.status], ['ours', 'text/plain', 404]);
  assert.equal(await relay.statusFor('their-static-token'), 200);
});

test('the newer of the two files counts, and an offline copy that returns doubles nothing', async () => {
  for (const [id, { ydoc }, expected] of [['live', live, '> Hi, typed live'], ['stale', stale, '> Hi']]) {
    ydoc.getXmlFragment('prose:page-p').get(0).get(0).insert(0, '> ');
    assert.deepEqual((await ana.open(id, { ydoc })).lines('page-p'), [expected]);
    const { pages, fields } = await ana.get(`/api/docs/${id}`);
    assert.deepEqual([pages, fields], [json(id).pages, json(id).fields]);
  }
});

test('a second run, beside the server, adds what has been repaired and touches nothing else', async () => {
  const edited = await ana.get('/api/docs/live');
  writeFileSync(join(source, 'relay_documents', home, 'docs/cut.json'), JSON.stringify(json('cut')));
  assert.match((await relay.command('import', 'docushark', source)).stdout, /Imported 1 documents and 0 files. 3 documents were here already/);
  assert.deepEqual([await ana.get('/api/docs/live'), (await ana.get('/api/docs')).documents.length], [edited, 4]);
});

test('a very old directory is the default workspace, and a wrong one is refused', async () => {
  const old = directoryOf({ 'index.json': { old: {} }, 'docs/old.json': json('old') });
  assert.equal((await relay.command('import', 'docushark', old)).code, 0);
  assert.equal((await ana.get('/api/docs/old')).name, 'Launch');
  assert.match((await relay.command('import', 'docushark', temporaryDirectory())).stderr, /not a DocuShark data directory/);
});
