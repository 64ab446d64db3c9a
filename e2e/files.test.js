// Files, their collection, and the limits on storage.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import * as Y from 'yjs';

import { Issuer } from './support/issuer.js';
import { serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { Socket, paragraph } from './support/socket.js';
import { until } from './support/wait.js';

const large = randomBytes(24 << 20);
const origin = await serve((request, response) => {
  const { port } = new URL(origin);
  if (request.url === '/away') response.writeHead(302, { location: `https://localhost:${port}/` }).end();
  else if (request.url === '/endless') response.write(large, () => response.end(large));
  else if (request.headers.authorization !== 'Bearer theirs') response.writeHead(403).end();
  else response.writeHead(200, { 'content-type': 'application/pdf; q=1' }).end(large);
});
const env = { RELAY_BLOB_INGEST_ALLOWED_HOSTS: '127.0.0.1, *.localhost', RELAY_MAX_BLOB_BYTES: String(30 << 20) };
const relay = await Relay.start({ env });
const agent = await relay.agent();
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const base64 = (text) => Buffer.from(text).toString('base64');
const objects = (at) => readdirSync(join(at.directory, 'data/blobs'), { recursive: true }).filter((it) => it.includes('/'));

test('a file on a canvas is a card, is listed under both sets of names, and comes back after a crash', async () => {
  const { id: docId, canvasPageId: pageId } = await agent.call('create_document');
  const added = await agent.call('add_file', { docId, pageId, fileName: 'q3.csv', base64: base64('a,b'), x: 10 });
  const file = { blobRef: sha256('a,b'), fileName: 'q3.csv', mimeType: 'text/csv', sizeBytes: 3, fileCategory: 'spreadsheet', pageId };
  await relay.restart('SIGKILL');

  assert.deepEqual(added, { ...file, shapeId: added.shapeId });
  const [listed] = (await agent.call('list_files', { docId })).files;
  assert.deepEqual(listed, { ...added, source: 'canvas', inStore: true, id: file.blobRef, name: 'q3.csv', size: 3 });
  assert.equal((await agent.call('get_file', { docId, id: file.blobRef })).base64, base64('a,b'));
  const { ydoc } = await Socket.join(relay, docId, await relay.token('mira'));
  const { type, x, width, fileSize } = ydoc.getMap(`shapes:${pageId}`).get(added.shapeId);
  assert.deepEqual([type, x, width, fileSize], ['file', 10, 200, 3]);
});

test('an image on a prose page is an image, and comes back as one', async () => {
  const page = await agent.page('a\n\nb');
  const { blobRef } = await page.call('add_file', { fileName: 'Dot.PNG', base64: base64('png'), anchor: 'a', label: 'A dot' });
  const { content, structuredContent } = await agent.attempt('get_file', { docId: page.docId, blobRef });

  assert.equal(await page.markdown(), `a\n\n![A dot](blob://${blobRef})\n\nb`);
  assert.deepEqual([content[1], structuredContent], [{ type: 'image', data: base64('png'), mimeType: 'image/png' }, undefined]);
  assert.equal((await agent.call('get_file', { docId: page.docId, blobRef, raw: true })).base64, base64('png'));
  assert.match(await agent.refusal('get_file', { docId: (await agent.page()).docId, blobRef }), /^ERR_FILE_NOT_FOUND/);
});

test('a download is streamed to the store, once however often it is added', async () => {
  const [page, before] = [await agent.page(), objects(relay).length];
  const add = () => page.call('add_file', { fileName: 'report', url: origin, authorization: 'Bearer theirs' });
  const [{ blobRef, mimeType }] = await Promise.all([add(), add()]);

  assert.deepEqual([blobRef, mimeType, objects(relay).length], [sha256(large), 'application/pdf', before + 1]);
  assert.match(await agent.refusal('get_file', { docId: page.docId, blobRef }), /^ERR_FILE_TOO_LARGE_FOR_INLINE/);
});

test('a type that a browser would run is not recorded', async () => {
  const page = await agent.page();
  for (const args of [{ fileName: 'a.html' }, { fileName: 'a.js' }, { fileName: 'a', mimeType: 'Text/HTML; x=y' }, { fileName: 'a', mimeType: '"><' }]) {
    assert.equal((await page.call('add_file', { base64: base64(JSON.stringify(args)), ...args })).mimeType, 'application/octet-stream');
  }
});

test('each refusal has its code, and writes nothing', async () => {
  const page = await agent.page();
  for (const [args, code] of [
    [{}, 'BAD_SOURCE'],
    [{ base64: 'YQ==', url: origin }, 'BAD_SOURCE'],
    [{ base64: 'YQ==', fileName: 'a\nb' }, 'BAD_FILE_NAME'],
    [{ base64: '' }, 'BAD_BASE64'],
    [{ base64: 'YQ' }, 'BAD_BASE64'],
    [{ blobRef: 'abc' }, 'BAD_BLOB_REF'],
    [{ blobRef: sha256('never') }, 'FILE_NOT_FOUND'],
    [{ url: 'nowhere' }, 'BAD_URL'],
    [{ url: 'file:///a.txt' }, 'URL_NOT_ALLOWED'],
    [{ url: origin.replace('127.0.0.1', 'localhost') }, 'URL_NOT_ALLOWED'],
    [{ url: `${origin}/away` }, 'URL_NOT_ALLOWED'],
    [{ url: `${origin}/endless` }, 'FILE_TOO_LARGE'],
    [{ url: origin }, 'FETCH_FAILED'],
  ]) {
    assert.match(await page.refusal('add_file', { fileName: 'a', ...args }), new RegExp(`^ERR_${code}: `), JSON.stringify(args));
  }
  assert.equal(await page.html(), '');
  const closed = await (await (await Relay.start()).agent()).page();
  assert.match(await closed.refusal('add_file', { fileName: 'a', url: origin }), /^ERR_INGEST_NOT_CONFIGURED/);
});

test('a file is collected once neither content nor history names it', async () => {
  const own = await Relay.start({ env: { RELAY_BLOB_GC_GRACE_SECS: '1' } });
  const caller = await own.agent();
  const [removed, deleted, typed] = await Promise.all([0, 1, 2].map(() => caller.page('Text')));
  const add = (page, text) => page.call('add_file', { fileName: 'a.png', base64: base64(text) });
  const [, , { blobRef }] = [await add(removed, 'history'), await add(deleted, 'gone'), await add(deleted, 'pasted')];
  const image = new Y.XmlElement('image');
  image.setAttribute('src', `blob://${blobRef}`);
  const mira = await Socket.join(own, typed.docId, await own.token('mira'));
  mira.prose(typed.pageId).push([image]);
  await mira.sync();
  await removed.call('delete_block', { kind: 'image' });
  await caller.call('delete_document', { docId: deleted.docId });

  await until(() => objects(own).length === 2);
  own.env.RELAY_HISTORY_DAYS = '0';
  await own.restart('SIGKILL');
  await until(() => objects(own).length === 1);
  assert.equal((await caller.call('get_file', { docId: typed.docId, blobRef, raw: true })).base64, base64('pasted'));
});

describe('limits on storage', () => {
  test('use follows current content, typed or written, and counts a file once', async () => {
    const own = await Relay.start();
    const caller = await own.agent();
    const [a, b] = [await caller.page('x'.repeat(5000)), await caller.page()];
    for (const page of [a, b]) await page.call('add_file', { fileName: 'a.png', base64: base64('y'.repeat(3000)) });
    const used = async () => {
      const { docBytes, blobBytes, usedBytes } = await caller.call('get_storage');
      assert.equal(usedBytes, docBytes + blobBytes);
      return [Math.floor(docBytes / 1000), blobBytes];
    };
    assert.deepEqual(await used(), [5, 3000]);

    const mira = await Socket.join(own, a.docId, await own.token('mira'));
    mira.prose(a.pageId).delete(0, 2);
    mira.prose(a.pageId).push([paragraph('z'.repeat(2000))]);
    await mira.sync();
    await b.write('');
    assert.deepEqual(await used(), [2, 0]);
  });

  test('the quota refuses growth and uploads, but never shrinking or typing', async () => {
    const own = await Relay.start({ env: { RELAY_STORAGE_QUOTA_BYTES: '10000' } });
    const caller = await own.agent();
    const pages = await Promise.all([0, 1, 2].map(() => caller.page('Start')));
    const mira = await Socket.join(own, pages[0].docId, await own.token('mira'));
    const racing = pages.slice(1).map(({ docId }) => caller.attempt('set_prose', { docId, content: 'x'.repeat(6000) }));
    assert.deepEqual((await Promise.all(racing)).map((it) => it.isError).toSorted(), [false, true]);

    assert.match(await pages[0].refusal('set_prose', { content: 'x'.repeat(6000) }), /^ERR_STORAGE_QUOTA/);
    assert.match(await caller.refusal('create_document', { content: 'x'.repeat(6000) }), /^ERR_STORAGE_QUOTA/);
    assert.match(await pages[0].refusal('add_file', { fileName: 'a', base64: base64('y'.repeat(6000)) }), /^ERR_QUOTA_EXCEEDED/);
    await mira.type(pages[0].pageId, 'Start', ` ${'z'.repeat(9000)}`);
    await pages[0].call('edit_text', { edits: [{ find: 'Start', replace: 'Go' }] });
    await mira.sync();
    assert.deepEqual([mira.lines(pages[0].pageId), mira.updates.length], [[`Go ${'z'.repeat(9000)}`], 1]);
    assert.equal((await caller.call('list_documents')).documents.length, 3);
  });

  test("a document has a ceiling, and a token's own limits come first", async () => {
    const issuer = await Issuer.start();
    const own = await Relay.start({ env: { ...issuer.env, RELAY_MAX_DOC_BYTES: '2000' } });
    const wsp = [{ id: 'default', role: 'owner', region: 'default', max_doc_bytes: 0, quota_bytes: 99_000 }];
    const [page, roomy] = [await (await own.agent()).page(), await own.agent(await issuer.sign('ana', { wsp }))];

    assert.match(await page.refusal('set_prose', { content: 'x'.repeat(3000) }), /^ERR_DOC_TOO_LARGE/);
    await page.as(roomy).write(`${'x'.repeat(3000)}\n\nlast`);
    await page.call('delete_block', { anchor: 'last' });
    const { quotaBytes, maxDocBytes } = await roomy.call('get_storage');
    assert.deepEqual([quotaBytes, maxDocBytes], [99_000, null]);
  });
});
