// Shares, transfers and folders.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Relay } from './support/relay.js';
import { Socket, paragraph } from './support/socket.js';

const relay = await Relay.start();
const tokens = { ana: await relay.token('ana', '--role', 'member'), bo: await relay.token('bo', '--role', 'member') };
const [admin, ana, bo] = await Promise.all([undefined, tokens.ana, tokens.bo].map((token) => relay.agent(token)));
const create = async (folder, agent = admin) => (await agent.call('create_document', { folder })).id;
const folderOf = async (docId) => (await admin.call('get_document', { docId })).folder;

test('a share takes effect on an open socket at once, and outlives a restart', async () => {
  const { docId, pageId } = await ana.page('Text');
  const share = (permission) => ana.call('share_document', { docId, user: 'Bo', permission });
  assert.deepEqual(await share('edit'), { owner: 'ana', shares: [{ user: 'bo', level: 'edit' }], folder: '' });
  await relay.restart();
  const socket = await Socket.join(relay, docId, tokens.bo);
  await socket.type(pageId, 'Text', '!');
  await share('view');
  await socket.type(pageId, 'Text', '?');
  await share('none');

  assert.equal((await socket.closed).reason, 'ERR_VIEW_FORBIDDEN');
  assert.match((await ana.call('get_prose', { docId })).pages[0].content, />Text!</);
});

test('a transfer leaves the former owner an edit share, and an unknown user is refused', async () => {
  const docId = await create(undefined, ana);
  assert.match(await ana.refusal('transfer_document', { docId, user: 'bob' }), /^ERR_UNKNOWN_USER: .*"bob"/);
  const transfer = () => ana.call('transfer_document', { docId, user: 'bo', idempotencyKey: 'once' });

  assert.deepEqual(await transfer(), { owner: 'bo', shares: [{ user: 'ana', level: 'edit' }], folder: '' });
  assert.deepEqual(await transfer(), await transfer());
  assert.match(await ana.refusal('delete_document', { docId }), /^ERR_DELETE_FORBIDDEN/);
  await bo.call('delete_document', { docId });
});

test('shares that are made at the same moment all land', async () => {
  const [docId, users] = [await create(), Array.from({ length: 12 }, (_, at) => `user${at}`)];
  for (const user of users) await relay.token(user);
  await Promise.all(users.map((user) => admin.call('share_document', { docId, user, permission: 'view' })));

  assert.equal((await admin.call('get_document', { docId })).shares.length, 12);
});

test('a path means the same however it is typed, and cannot climb', async () => {
  for (const path of ['a/b c', '/a/b c/', ' a // b c ', './a/./b c', 'a\\b c']) assert.equal(await folderOf(await create(path)), 'a/b c');
  for (const folder of ['a/../b', 'a\u0000b', 'a'.repeat(1025)]) assert.match(await admin.refusal('create_document', { folder }), /folder: a folder's path/);
});

test('a folder moves with its subfolders, all or nothing, and without what the caller cannot see', async () => {
  const ids = [await create('old', ana), await create('Old/sub', ana), await create('older', ana), await create('old/hidden', bo)];
  await ana.call('move_document', { fromFolder: 'old', folder: 'new/place' });
  assert.deepEqual(await Promise.all(ids.map(folderOf)), ['new/place', 'new/place/sub', 'older', 'old/hidden']);
  assert.equal((await ana.call('list_documents')).documents.find(({ id }) => id === ids[1]).folder, 'new/place/sub');

  await bo.call('share_document', { docId: await create('new', bo), user: 'ana', permission: 'view' });
  assert.match(await ana.refusal('move_document', { fromFolder: 'new', folder: '/' }), /^ERR_EDIT_FORBIDDEN/);
  assert.match(await ana.refusal('move_document', { fromFolder: 'absent', folder: '/' }), /No document was found in that folder/);
  assert.equal(await folderOf(ids[0]), 'new/place');
});

test("a token with paths creates and moves only beneath them, on a socket too", async () => {
  const token = await relay.token('changelog bot', '--path', 'docs/changelog', '--path', 'notes');
  const [bot, outside] = [await relay.agent(token), await create('docs')];
  const docId = await create(undefined, bot);
  assert.equal(await folderOf(docId), 'docs/changelog');
  await bot.call('move_document', { docId, folder: 'notes/2027' });

  for (const [tool, args] of [
    ['create_document', { folder: 'docs' }],
    ['move_document', { docId, folder: 'notes2' }],
    ['move_document', { docId: outside, folder: 'notes' }],
    ['move_document', { fromFolder: '/', folder: 'notes' }],
  ]) {
    assert.match(await bot.refusal(tool, args), /^ERR_EDIT_FORBIDDEN/);
  }
  const socket = await Socket.join(relay, 'from-a-socket', token);
  socket.prose('main').push([paragraph('Hi')]);
  await socket.sync();
  assert.equal(await folderOf('from-a-socket'), 'docs/changelog');
  await admin.call('move_document', { docId: 'from-a-socket', folder: 'archive' });
  await socket.type('main', 'Hi', '!');
  assert.match(socket.errors[0], /^ERR_EDIT_FORBIDDEN/);
});
