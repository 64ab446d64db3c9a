// Creating, listing, renaming and deleting documents.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Relay } from './support/relay.js';
import { DIALECTS, Socket, paragraph, refusedUpgrade } from './support/socket.js';
import { until } from './support/wait.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const listed = async (id) => (await agent.call('list_documents')).documents.find((it) => it.id === id);

test('a new document has a title, a canvas page and a blank prose page, for tools and editors', async () => {
  const { id, name, prosePageId, canvasPageId } = await agent.call('create_document', { name: '  ' });
  const described = await agent.call('get_document', { docId: id });
  const { ydoc } = await Socket.join(relay, id, token);

  assert.equal(name, 'Untitled Document');
  assert.deepEqual(described.pages, [{ id: canvasPageId, name: 'Canvas', shapeCount: 0 }]);
  assert.deepEqual(described.prosePages, [{ id: prosePageId, name: 'Prose', order: 0 }]);
  assert.equal((await agent.call('get_prose', { docId: id })).pages[0].content, '');
  assert.equal(typeof ydoc.getMap('metadata').get('createdAt'), 'number');
  assert.deepEqual(ydoc.getArray('prosePageOrder').toArray(), [prosePageId]);
});

test('an open editor sees a new page and a new title, and both survive a restart', async () => {
  const { docId } = await agent.page('First');
  const mira = await Socket.join(relay, docId, token);
  const { id } = await agent.call('add_prose_page', { docId, content: 'Second' });
  await agent.call('rename_document', { docId, name: ' Launch ' });
  await mira.sync();

  assert.equal(mira.ydoc.getMap('prosePages').get(id).name, 'Prose p.2');
  assert.deepEqual(mira.lines(id), ['Second']);
  assert.equal(mira.ydoc.getMap('metadata').get('title'), 'Launch');
  await relay.restart();
  const { name, pageCount, prosePageCount, canvasPageCount } = await listed(docId);
  assert.deepEqual([name, pageCount, prosePageCount, canvasPageCount], ['Launch', 3, 2, 1]);
  assert.match(await agent.refusal('set_prose', { docId, content: 'x' }), /pageId is needed/);
});

test("the list follows an editor's edits, the latest first", async () => {
  const { docId } = await agent.page();
  const newer = await listed((await agent.page()).docId);
  const mira = await Socket.join(relay, docId, token);
  await until(() => Date.now() > newer.modifiedAt);
  mira.ydoc.getMap('metadata').set('title', 'Hers');
  await mira.sync();

  const [first] = (await agent.call('list_documents')).documents;
  assert.deepEqual([first.id, first.name], [docId, 'Hers']);
});

test('opening and closing a document changes nothing, though the editor resends its deletions', async () => {
  const page = await agent.page('Gone soon.');
  await page.write('Here.');
  const [before, watcher] = [await listed(page.docId), await Socket.join(relay, page.docId, token)];
  const first = await Socket.join(relay, page.docId, token);
  await first.close();
  await (await Socket.join(relay, page.docId, token, { ydoc: first.ydoc })).close();
  await watcher.sync();

  assert.deepEqual(await listed(page.docId), before);
  assert.deepEqual(watcher.updates, []);
});

test('a deleted document closes its sockets, and no stale editor brings it back', async () => {
  const { docId, pageId } = await agent.page('Secret');
  const editors = await Promise.all(DIALECTS.map((dialect) => Socket.join(relay, docId, token, { dialect })));
  const typing = setInterval(() => editors[0].prose(pageId).push([paragraph('more')]), 1);
  assert.deepEqual(await agent.call('delete_document', { docId }), { deleted: docId });
  for (const editor of editors) assert.deepEqual(await editor.closed, { code: 4410, reason: 'ERR_DELETED' });
  clearInterval(typing);
  await relay.restart();

  assert.match(editors[1].errors[0], /^ERR_DELETED/);
  assert.equal((await refusedUpgrade(`${relay.socketUrl}/${docId}?token=${token}`))[0], 410);
  assert.match(await agent.refusal('get_document', { docId }), /not found/);
  assert.equal(await listed(docId), undefined);
});

test('twenty y-websocket clients that open a new id at once create it once, by their first edit', async () => {
  const editors = await Promise.all(Array.from({ length: 20 }, () => Socket.join(relay, 'notes', token)));
  assert.equal(await listed('notes'), undefined);

  editors.forEach((editor, at) => editor.prose('main').push([paragraph(`line ${at}`)]));
  await until(() => editors.every((editor) => editor.lines('main').length === 20));

  const { pages, prosePages } = await agent.call('get_document', { docId: 'notes' });
  assert.deepEqual([pages.length, prosePages], [1, [{ id: 'main', name: 'Prose', order: 0 }]]);
  assert.deepEqual(editors[0].ydoc.getArray('prosePageOrder').toArray(), ['main']);
});

test('an id that no document has, or can have, is refused', async () => {
  assert.match(await agent.refusal('get_document', { docId: 'nope' }), /not found.*list_documents/);
  assert.match(await agent.refusal('get_document', { docId: '../x' }), /^Invalid arguments/);
  assert.match(await agent.refusal('rename_document', { docId: (await agent.page()).docId, name: ' ' }), /blank/);
});
