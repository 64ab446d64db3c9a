// Whatever real Yjs can make passes the guard, and comes back the same after a restart.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import * as prng from 'lib0/prng';
import * as Y from 'yjs';

import { Relay } from './support/relay.js';
import { Socket, updateFrame } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);

const nested = (depth) => (depth ? [nested(depth - 1)] : 0);
const JSON_VALUES = [true, false, 0, -1, 2 ** 31, 2 ** 53 - 1, -(2 ** 53), 0.1, 1.5, 1e300, '', 'é漢', '\0', [], { '': [null] }, nested(100)];
const VALUES = [...JSON_VALUES, null, NaN, -Infinity, Uint8Array.of(), Uint8Array.of(255), [undefined, Uint8Array.of(1)]];
const TYPES = [Y.Map, Y.Array, Y.Text, Y.XmlFragment, Y.XmlText, Y.XmlElement];

function change(ydoc, random) {
  const pick = (list) => prng.oneOf(random, list);
  const [map, list, text, xml] = [ydoc.getMap('map'), ydoc.getArray('list'), ydoc.getText('text'), ydoc.getXmlFragment('xml')];
  const [key, within] = [pick(['', 'a', '漢']), (type) => prng.uint32(random, 0, type.length)];
  const span = (type, at = within(type)) => [at, Math.min(3, type.length - at)];
  pick([
    () => map.set(key, pick(VALUES)),
    () => map.set(key, new (pick(TYPES))()),
    () => map.set(key, new Y.Doc({ autoLoad: true })),
    () => ydoc.getMap('altered').set(key, pick([-(2n ** 63n), 1n].map((it) => [it]))),
    () => map.delete(key),
    () => list.insert(within(list), [pick(VALUES), pick(VALUES), new Y.Text('inner')]),
    () => list.delete(...span(list)),
    () => text.insert(within(text), pick(['a', 'é漢', '\r\n', '\ud800']), pick([undefined, { bold: true }])),
    () => text.insertEmbed(within(text), pick([{ value: pick(JSON_VALUES.slice(0, -1)) }, new Y.Map()])),
    () => text.format(...span(text), { [key]: pick([null, ...JSON_VALUES]) }),
    () => text.delete(...span(text)),
    () => xml.insert(within(xml), [new Y.XmlElement(key), new Y.XmlText(key)]),
    () => xml.firstChild?.setAttribute(key, pick(VALUES)),
    () => xml.delete(...span(xml)),
  ])();
}

/** Each root's content, as a new document has it after this update. */
function contentOf(update) {
  const ydoc = new Y.Doc();
  Y.applyUpdate(ydoc, update);
  const plain = (it) => (it instanceof Y.Doc ? it.guid : it instanceof Y.AbstractType ? it.toJSON() : it);
  return [
    Object.fromEntries(Array.from(ydoc.getMap('map'), ([key, it]) => [key, plain(it)])),
    ydoc.getArray('list').map(plain),
    ydoc.getText('text').toDelta().map((run) => ({ ...run, insert: plain(run.insert) })),
    ydoc.getXmlFragment('xml').toArray().map((it) => [it.nodeName, it.length, it.getAttributes()]),
  ];
}

const ENCODINGS = {
  'one at a time': (updates) => updates,
  'merged, with gaps': (updates) => [0, 1, 2].map((lane) => Y.mergeUpdates(updates.filter((_, at) => at % 3 === lane))),
  'converted from version 2': (updates) => [Y.convertUpdateFormatV2ToV1(Y.mergeUpdatesV2(updates.map(Y.convertUpdateFormatV1ToV2)))],
  'as a collected state': (_, ydoc) => [Y.encodeStateAsUpdate(ydoc)],
};

for (const [name, encode] of Object.entries(ENCODINGS)) {
  test(`updates that are sent ${name}`, async () => {
    const sent = [];
    for (let seed = 1; seed <= Number(process.env.REMORA_SEEDS ?? 20); seed++) {
      const [random, ydoc, updates] = [prng.create(seed), new Y.Doc(), []];
      const undo = seed % 2 ? new Y.UndoManager([ydoc.getArray('list'), ydoc.getText('text')], { captureTimeout: 0 }) : undefined;
      ydoc.on('update', (update) => updates.push(update));
      for (let step = 0; step < 80; step++) {
        if (step % 30 === 0) ydoc.clientID = prng.uint32(random, 0, 2 ** 32 - 1);
        if (step % 7 === 6) undo?.undo();
        change(ydoc, random);
      }
      const { docId } = await agent.page();
      const socket = await Socket.join(relay, docId, token);
      socket.send(...encode(updates, ydoc).map(updateFrame));
      assert.equal(await Promise.race([socket.sync(), socket.closed]), undefined, `seed ${seed}`);
      sent.push([seed, docId, ydoc]);
    }

    await relay.restart();
    for (const [seed, docId, ydoc] of sent) {
      const { ydoc: stored } = await Socket.join(relay, docId, token);
      assert.deepEqual(contentOf(Y.encodeStateAsUpdate(stored)), contentOf(Y.encodeStateAsUpdate(ydoc)), `seed ${seed}`);
    }
  });
}

test('text with an emoji, in roots that are meant as lists, stops nothing and stays', async () => {
  const { id: docId, prosePageId, canvasPageId } = await agent.call('create_document', { content: 'One\n\nThree' });
  const socket = await Socket.join(relay, docId, token);
  const roots = [`prose:${prosePageId}`, 'prosePageOrder', 'canvasPageOrder', `shapeOrder:${canvasPageId}`, 'fieldOrder', 'referenceOrder'];
  for (const root of roots) socket.ydoc.getText(root).insert(0, 'a😀');
  await socket.sync();

  await agent.call('insert_block', { docId, anchor: 'One', side: 'after', content: 'Two' });
  await agent.call('delete_shape', { docId, id: (await agent.call('add_shape', { docId, shape: { kind: 'rectangle' } })).id });
  assert.equal((await agent.call('export_document', { docId })).content, 'One\n\nTwo\n\nThree\n');
  assert.equal((await agent.call('search', { query: 'one two three' })).results[0].id, docId);
  await socket.sync();
  for (const root of roots) assert.equal(socket.ydoc.getText(root).toString(), 'a😀');
});

test('a paragraph with an embed that is a string can be written to', async () => {
  const page = await agent.page('One two three');
  const socket = await Socket.join(relay, page.docId, token);
  socket.prose(page.pageId).get(0).get(0).insertEmbed(4, 'and ');
  await socket.sync();

  await page.call('edit_text', { edits: [{ find: 'three', replace: 'four' }] });
  await socket.sync();
  assert.deepEqual(socket.lines(page.pageId), ['One and two four']);
});
