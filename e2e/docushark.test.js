// A client that behaves as DocuShark's editor does, over REST and its socket.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, test } from 'node:test';

import * as Y from 'yjs';

import { writeDesign } from './support/design.js';
import { Client, localDocument } from './support/docushark.js';
import { Issuer } from './support/issuer.js';
import { Relay } from './support/relay.js';
import { podVariables, startPostgres, startRedis } from './support/services.js';
import { until } from './support/wait.js';

const issuer = await Issuer.start();
const relay = await Relay.start({ env: issuer.env });
const client = async (name, claims, at = relay) => new Client(at, await issuer.sign(name, { role: 'member', ...claims }));
const [ana, bo, owner, agent] = [await client('ana'), await client('bo'), await client('olga', { role: 'owner' }), await relay.agent()];
const contentOf = (document) => document.richTextPages.pages['page-p'].content;
const withContent = (document, content) => structuredClone({ ...document, richTextPages: { ...document.richTextPages, pages: { 'page-p': { ...document.richTextPages.pages['page-p'], content } } } });

let count = 0;
async function saved(more) {
  const path = `/api/docs/doc-${++count}`;
  assert.deepEqual(await ana.send('PUT', path, { ...localDocument(`doc-${count}`), ...more }), { status: 200, success: true, newVersion: 1 });
  return { id: `doc-${count}`, path };
}

test('a session: move a document up, list, open, co-edit, upload, save and delete', async () => {
  const { id, path } = await saved();
  const { serverVersion, modifiedAt, ownerId, ownerName, isRelayDocument, blobReferences, ...stored } = await ana.get(path);
  assert.deepEqual(stored, localDocument(id));
  assert.deepEqual([serverVersion, ownerId, ownerName, isRelayDocument, blobReferences], [1, 'ana', 'ana', true, []]);
  const entry = (await ana.get('/api/docs')).documents.find((it) => it.id === id);
  assert.deepEqual([entry.name, entry.pageCount, entry.tags, entry.collectionId, entry.modifiedAt], ['Launch', 2, ['q1'], 'c1', modifiedAt]);

  await ana.send('POST', `${path}/share`, { shares: [{ userId: 'bo', userName: 'Bo', permission: 'edit' }, { userId: 'cy', permission: 'none' }] });
  const [anas, bos] = await Promise.all([ana.open(id), bo.open(id)]);
  await anas.type('page-p', 'Hi', ' there');
  await until(() => bos.lines('page-p')[0] === 'Hi there');

  const hash = createHash('sha256').update('bytes').digest('hex');
  anas.ydoc.getMap('shapes:page-c').set('f', { id: 'f', type: 'file', blobRef: hash });
  await anas.sync();
  assert.equal((await ana.fetch('HEAD', `/api/blobs/${hash}`)).status, 404);
  assert.equal((await ana.send('POST', `/api/v1/blobs/${hash}/upload-url`, { size: 5 })).status, 409);
  assert.equal((await ana.fetch('POST', `/api/blobs/${hash}`, 'bytes')).status, 200);
  const live = await bo.get(path);
  assert.deepEqual([live.serverVersion, live.blobReferences, live.sharedWith.map(({ userName }) => userName)], [2, [hash], ['Bo']]);

  const renamed = { ...withContent(live, contentOf(live).replace('Hi', 'Hello')), name: 'Go', sharedWith: [] };
  assert.deepEqual(await bo.send('PUT', `${path}?expectedVersion=1`, renamed), { status: 409, errorCode: 'VERSION_CONFLICT', currentVersion: 2 });
  assert.equal((await bo.send('PUT', `${path}?expectedVersion=2`, renamed)).newVersion, 3);
  await until(() => anas.lines('page-p')[0] === 'Hello there' && anas.ydoc.getMap('metadata').get('title') === 'Go');
  assert.equal((await bo.get(path)).sharedWith.length, 1);

  assert.match((await bo.send('DELETE', path)).error, /^ERR_DELETE_FORBIDDEN/);
  assert.deepEqual(await ana.send('DELETE', path), { status: 200, success: true });
  assert.equal((await bos.closed).reason, 'ERR_DELETED');
  assert.match((await ana.send('GET', path)).error, /^ERR_DOC_NOT_FOUND/);
});

test('an editor on another origin can send every request, and read a refusal', async () => {
  const origin = 'http://localhost:5173';
  const asking = { origin, 'access-control-request-method': 'PUT', 'access-control-request-headers': 'authorization,content-type' };
  const { ok, headers } = await fetch(`${relay.url}/api/docs/any`, { method: 'OPTIONS', headers: asking });
  assert(ok && ['PUT', 'DELETE', 'HEAD'].every((method) => headers.get('access-control-allow-methods').includes(method)));
  assert.match(headers.get('access-control-allow-headers'), /authorization/i);

  const refused = await fetch(`${relay.url}/api/docs`, { headers: { origin } });
  assert.equal(refused.status, 401);
  assert([origin, '*'].includes(refused.headers.get('access-control-allow-origin')));
});

describe('PUT', () => {
  test('of an unchanged GET changes nothing, whoever made the document', async () => {
    for (const id of [(await saved()).id, (await writeDesign(agent)).prose.docId, (await agent.page()).docId]) {
      const [path, socket] = [`/api/docs/${id}`, await owner.open(id)];
      const before = await owner.get(path);
      assert.equal((await owner.send('PUT', path, before)).newVersion, before.serverVersion);
      await socket.sync();
      assert.deepEqual([socket.updates, await owner.get(path)], [[], before]);
    }
  });

  test('is an edit of the same history, so an offline copy merges', async () => {
    const { id, path } = await saved();
    const bytes = Buffer.from(await (await ana.fetch('GET', `${path}/ydoc`)).arrayBuffer());
    assert.deepEqual([bytes.toString('latin1', 0, 8), bytes.readBigUInt64LE(8)], ['DSKY\x01\0\0\0', 1n]);
    const ydoc = new Y.Doc();
    Y.applyUpdate(ydoc, bytes.subarray(16));
    ydoc.getXmlFragment('prose:page-p').get(0).get(0).insert(2, '!');

    const document = withContent(await ana.get(path), '<p class="x" id="blk-1">Oh, Hi</p><p id="blk-2">More</p>');
    Object.assign(document.pages, { two: { id: 'two', name: 'Two', shapes: {}, shapeOrder: [] } });
    delete document.pages['page-c'].shapes.s2;
    await ana.send('PUT', path, { ...document, pageOrder: ['two', 'page-c'], fields: undefined, whiteboard: undefined });

    assert.deepEqual((await ana.open(id, { ydoc })).lines('page-p'), ['Oh, Hi!', 'More']);
    const after = await ana.get(path);
    assert.deepEqual([after.pageOrder, after.pages['page-c'].shapeOrder, after.fields.order, after.whiteboard], [['two', 'page-c'], ['s1'], ['Who'], undefined]);
  });

  test('is refused with the status that the editor knows', async () => {
    const { id, path } = await saved();
    const statusOf = async (who, body = localDocument(id), query = '') => (await who.send('PUT', path + query, body)).status;
    for (const body of [localDocument('other'), { id }, { ...localDocument(id), pages: {} }, []]) assert.equal(await statusOf(ana, body), 400);
    assert.equal(await statusOf(bo), 403);
    const larger = withContent(localDocument(id), `<p>${'a'.repeat(5000)}</p>`);
    const limited = (limits) => client('ana', { wsp: [{ id: 'default', role: 'member', region: 'default', ...limits }] });
    const { status, errorCode, maxBytes } = await (await limited({ max_doc_bytes: 2000 })).send('PUT', path, larger);
    assert.deepEqual([status, errorCode, maxBytes], [413, 'DOC_TOO_LARGE', 2000]);
    assert.deepEqual(await (await limited({ quota_bytes: 1 })).send('PUT', path, larger), { status: 507, error: 'storage quota exceeded' });

    await ana.send('DELETE', path);
    const revive = (who) => statusOf(who, undefined, '?overrideTombstone=true');
    assert.deepEqual([await statusOf(ana), await revive(bo), await revive(ana)], [410, 403, 200]);
    assert.equal(contentOf(await ana.get(path)), '<p id="blk-1">Hi</p>');
  });
});

test('events reach those who may read the document, on any pod', async () => {
  const env = { ...issuer.env, ...podVariables(...(await Promise.all([startPostgres(), startRedis()]))) };
  const pods = await Promise.all([0, 1].map(() => Relay.start({ env })));
  await until(async () => (await pods[0].metric('redis_up')) && (await pods[1].metric('redis_up')));
  const writer = await client('ana', {}, pods[0]);
  const [own, colleague] = await Promise.all(['ana', 'bo'].map(async (name) => (await client(name, {}, pods[1])).listen()));
  const hears = async (action, socket) => {
    const earlier = socket.frames.filter(([type]) => type === 7).length;
    await action();
    const { eventType, docId, userId, metadata } = await socket.json(7, earlier);
    return [eventType, docId, userId, metadata?.name];
  };

  assert.deepEqual(await hears(() => writer.send('PUT', '/api/docs/d', localDocument('d')), own), ['created', 'd', 'ana', 'Launch']);
  assert.deepEqual(await hears(async () => (await pods[0].agent(writer.token)).call('rename_document', { docId: 'd', name: 'New' }), own), ['updated', 'd', 'system', 'New']);
  assert.equal(colleague.frames.length, 1);
  assert.deepEqual(await hears(() => writer.send('POST', '/api/docs/d/share', { shares: [{ userId: 'bo', permission: 'view' }] }), colleague), ['updated', 'd', 'ana', 'New']);
  assert.deepEqual([(await writer.get('/api/docs/d')).serverVersion, (await writer.get('/api/docs/d/recovery')).recoveryPoints.length > 0], [3, true]);
  assert.deepEqual(await hears(() => writer.send('DELETE', '/api/docs/d'), colleague), ['deleted', 'd', 'ana', undefined]);
});

test('recovery points come from the log, and restoring one loses nothing that came after', async () => {
  const { id, path } = await saved();
  await (await ana.open(id)).type('page-p', 'Hi', ' one');
  await ana.send('POST', `${path}/recovery/capture`);
  await (await ana.open(id)).type('page-p', 'one', ' two');
  await ana.send('PUT', path, withContent(await ana.get(path), '<p id="blk-1">Gone</p>'));
  await ana.send('POST', `${path}/share`, { shares: [{ userId: 'bo', permission: 'view' }] });
  const pointsOf = async (at) => {
    const { recoveryPoints } = await ana.get(`${at}/recovery`);
    return new Map(await Promise.all(recoveryPoints.map(async (point) => [contentOf(await ana.get(`${at}/recovery/${point.id}`)).replaceAll(/<.*?>/g, ''), point.id])));
  };
  const points = await pointsOf(path);
  assert.deepEqual([...points.keys()].slice(0, 3), ['Gone', 'Hi one two', 'Hi one']);

  assert.equal((await bo.send('POST', `${path}/recovery/${points.get('Hi one')}/restore`)).status, 403);
  const { newDocId } = await ana.send('POST', `${path}/recovery/${points.get('Hi one')}/restore`);
  assert.deepEqual([(await bo.get(`/api/docs/${newDocId}`)).restoredFrom, (await ana.send('GET', path)).status], [id, 404]);
  assert.deepEqual([...(await pointsOf(`/api/docs/${newDocId}`)).keys()], ['Hi one', 'Gone']);
});

test('collections, style profiles, transfers and usage', async () => {
  for (const [path, key] of [['/api/collections', 'collections'], ['/api/v1/style-profiles', 'profiles']]) {
    const list = [{ id: 'c1', name: 'One' }];
    assert.deepEqual(await ana.get(path), { [key]: [], version: 0 });
    assert.equal((await ana.send('PUT', path, { [key]: list, expectedVersion: 0 })).newVersion, 1);
    assert.deepEqual(await bo.send('PUT', path, { [key]: [], expectedVersion: 0 }), { status: 409, errorCode: 'VERSION_CONFLICT', currentVersion: 1, [key]: list });
  }
  const { id, path } = await saved();
  await ana.send('PUT', `${path}/collection`, { collectionId: null });
  await ana.send('POST', `${path}/transfer`, { newOwnerId: 'bo', newOwnerName: 'Bo' });
  const entry = (await ana.get('/api/docs')).documents.find((it) => it.id === id);

  assert.deepEqual([entry.collectionId, entry.ownerName, entry.sharedWith[0].permission, entry.serverVersion], [undefined, 'Bo', 'edit', 3]);
  const { storageBytes, storageQuota, activeEditors } = await ana.get('/api/v1/usage');
  assert(storageBytes > 0 && storageQuota === null && activeEditors > 0);
});

test('where all members may edit, the list says so in the way that the editor understands', async () => {
  const open = await Relay.start({ env: { ...issuer.env, RELAY_ENFORCE_PRIVATE_DOCS: 'off' } });
  await (await open.agent()).page('Ours');
  const [{ sharedWith }] = (await (await client('bo', {}, open)).get('/api/docs')).documents;
  assert.deepEqual(sharedWith.map(({ userId, permission }) => [userId, permission]), [['bo', 'edit']]);
});
