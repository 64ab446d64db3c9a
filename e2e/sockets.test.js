// Both socket dialects: handshakes, limits, and clients that are slow, silent or broken.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe, test } from 'node:test';

import * as Y from 'yjs';

import { Relay } from './support/relay.js';
import * as wire from './support/socket.js';
import { until } from './support/wait.js';

const { Socket, jsonFrame, paragraph, refusedUpgrade, sizedFrame, updateFrame } = wire;
const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const docushark = { dialect: 'DocuShark' };

/** The updates that `edits` make, one each, on a copy of `ydoc`. */
function updatesOf(ydoc, ...edits) {
  const copy = new Y.Doc();
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(ydoc));
  const updates = [];
  copy.on('update', (update) => updates.push(update));
  edits.forEach((edit) => edit(copy));
  return updates;
}

describe("DocuShark's dialect", () => {
  test('four frames sent back to back get the answer, step 1 and step 2, in order', async () => {
    const { docId, pageId } = await agent.page('Hello');
    const jwt = await relay.token('ana', '--jwt');
    const socket = await Socket.open(`${relay.socketUrl}?doc=ignored&protocolVersion=4`);
    socket.send(jsonFrame(wire.AUTH, jwt), jsonFrame(wire.JOIN, { docId }), Buffer.of(0, 0, 1, 0));
    socket.announce(1, 1, { user: { name: 'Ana' } });
    await until(() => socket.replies);

    const answer = { success: true, userId: 'ana', username: 'ana', role: 'owner', maxMessageSize: 1048576 };
    assert.deepEqual(await socket.json(wire.AUTH_RESPONSE), answer);
    assert.deepEqual(socket.frames.slice(1).map((frame) => [frame[0], frame[1]]), [[0, 0], [0, 1]]);
    assert.deepEqual(socket.lines(pageId), ['Hello']);
  });

  test('a heartbeat is echoed, and text, unknown types and early edits are ignored', async () => {
    const socket = await Socket.open(relay.socketUrl);
    socket.send('text', Buffer.of(12), Buffer.of(0, 0, 1, 0), Buffer.of(wire.HEARTBEAT));

    await until(() => socket.frames.length);
    assert.deepEqual(socket.frames, [Buffer.of(wire.HEARTBEAT)]);
  });

  test('a bad token or an unknown document is named, and the socket stays open', async () => {
    const socket = await Socket.open(relay.socketUrl);
    const join = jsonFrame(wire.JOIN, { docId: 'unknown' });
    socket.send(jsonFrame(wire.AUTH, 'nonsense'), join, jsonFrame(wire.AUTH, token), join);

    assert.equal((await socket.json(wire.AUTH_RESPONSE)).success, false);
    await until(() => socket.errors.length === 2);
    assert.deepEqual(socket.errors.map((error) => error.split(':')[0]), ['ERR_NOT_AUTHENTICATED', 'ERR_UNKNOWN_DOC']);
  });

  test('another protocol version gets 426', async () => {
    const [status, text] = await refusedUpgrade(`${relay.socketUrl}?protocolVersion=3`);
    assert.equal(status, 426);
    assert.match(text, /^ERR_PROTOCOL_VERSION_MISMATCH/);
  });

  test('a second JOIN moves the socket, and the first document is no longer heard', async () => {
    const [first, second] = [await agent.page('One'), await agent.page('Two')];
    const socket = await Socket.open(relay.socketUrl);
    socket.send(jsonFrame(wire.AUTH, token), ...[first, second].map(({ docId }) => jsonFrame(wire.JOIN, { docId })));
    await socket.sync();
    await first.write('Uno');
    await second.write('Dos');
    await socket.sync();

    assert.deepEqual([socket.lines(first.pageId), socket.lines(second.pageId)], [[], ['Dos']]);
  });

  test('chunks in any order add up to one edit, which others get whole', async () => {
    const { docId, pageId } = await agent.page();
    const [sender, other] = await Promise.all([0, 1].map(() => Socket.join(relay, docId, token, docushark)));
    const text = 'large '.repeat(400_000);
    const frame = updateFrame(updatesOf(sender.ydoc, (it) => it.getXmlFragment(`prose:${pageId}`).push([paragraph(text)]))[0]);
    const [id, size] = [randomBytes(16), 262_144];
    const count = Math.ceil(frame.length / size);
    for (let index = count - 1; index >= 0; index--) {
      const numbers = Buffer.of(0, 0, 0, index, 0, 0, 0, count);
      sender.send(Buffer.concat([Buffer.of(wire.CHUNK), id, numbers, frame.subarray(index * size, (index + 1) * size)]));
    }

    assert.deepEqual((await until(() => sender.frames.find((it) => it[0] === wire.CHUNK_ACK))).subarray(1), id);
    await until(() => other.lines(pageId)[0] === text);
  });

  test('a frame over the limit is a final error, and nothing after it is taken', async () => {
    const page = await agent.page('Kept');
    const socket = await Socket.join(relay, page.docId, token, docushark);
    socket.prose(page.pageId).push([paragraph('x'.repeat(1 << 20))]);
    socket.prose(page.pageId).delete(0);

    assert.deepEqual(await socket.closed, { code: 4413, reason: 'ERR_MESSAGE_TOO_LARGE' });
    assert.match(socket.errors[0], /^ERR_MESSAGE_TOO_LARGE/);
    assert.equal(await page.html(), '<p>Kept</p>');
  });
});

test('an edit crosses between the dialects, and is not sent back to its author', async () => {
  const { docId, pageId } = await agent.page('a');
  const [stock, shark] = await Promise.all(wire.DIALECTS.map((dialect) => Socket.join(relay, docId, token, { dialect })));
  await stock.type(pageId, 'a', 'b');
  await shark.sync();
  await shark.type(pageId, 'b', 'c');
  await stock.sync();

  assert.deepEqual([stock.lines(pageId), stock.updates.length, shark.updates.length], [['abc'], 1, 1]);
});

test('y-websocket takes a message in fragments, and one far larger than a tool may write', async () => {
  const page = await agent.page();
  const socket = await Socket.join(relay, page.docId, token);
  const frame = updateFrame(updatesOf(socket.ydoc, (it) => it.getText('large').insert(0, 'x'.repeat(10 << 20)))[0]);
  socket.ws.send(frame.subarray(0, 1000), { fin: false });
  socket.ws.send(frame.subarray(1000));
  await socket.sync();

  assert.equal(socket.ydoc.getText('large').length, 10 << 20);
});

test('a reader that stops reading is closed as retryable, and nobody else misses anything', async () => {
  const { docId } = await agent.page();
  const [writer, reader, stalled] = await Promise.all([0, 1, 2].map(() => Socket.join(relay, docId, token)));
  stalled.ws.pause();
  for (let paste = 0; paste < 100; paste++) {
    writer.ydoc.getMap('pastes').set('latest', `${paste}${'x'.repeat(256 << 10)}`);
    await until(() => reader.updates.length > paste);
  }
  stalled.ws.resume();

  assert.deepEqual(await stalled.closed, { code: 1013, reason: 'ERR_TOO_SLOW' });
  const back = await Socket.join(relay, docId, token, { ydoc: stalled.ydoc });
  assert.match(back.ydoc.getMap('pastes').get('latest'), /^99x/);
});

describe('updates out of order', () => {
  test('a deletion before its insertion, with a restart between, ends as in Yjs', async () => {
    const page = await agent.page('abc');
    const [sender, other] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token)));
    const text = (ydoc) => ydoc.getXmlFragment(`prose:${page.pageId}`).get(0).get(0);
    const [first, ...later] = updatesOf(
      sender.ydoc,
      (it) => text(it).insert(3, 'def'),
      (it) => text(it).insert(6, 'ghi'),
      (it) => text(it).delete(2, 2),
    );
    sender.send(...later.toReversed().map(updateFrame));
    await until(() => other.updates.length === 2);
    await relay.restart('SIGKILL');
    const again = await Socket.join(relay, page.docId, token);
    again.send(updateFrame(first));
    await again.sync();

    assert.equal(await page.html(), '<p>abefghi</p>');
    assert.deepEqual(again.lines(page.pageId), ['abefghi']);
  });

  test('what waits for an update that never comes is capped', async () => {
    const page = await agent.page('Kept');
    const socket = await Socket.join(relay, page.docId, token);
    const append = (length) => (it) => it.getText('t').insert(it.getText('t').length, 'x'.repeat(length));
    socket.send(updateFrame(updatesOf(socket.ydoc, append(1), append(2 << 20))[1]));

    assert.equal((await socket.closed).code, 4413);
    assert.equal(await until(() => page.html()), '<p>Kept</p>');
  });
});

describe('broken bytes', () => {
  const huge = [0xff, 0xff, 0xff, 0xff, 0x0f];
  const item = (kind) => [1, 1, 7, 0, kind, 1, 1, 0x74];
  const frames = {
    'a huge count of clients': updateFrame(huge),
    'a huge count of blocks': updateFrame([1, ...huge, 7, 0]),
    'a huge count of values': updateFrame([...item(8), ...huge, 0]),
    'a huge count of deletions': updateFrame([0, 1, 7, ...huge]),
    'a huge state vector': sizedFrame([wire.SYNC, wire.STEP_1], huge),
    'a huge count of cursors': sizedFrame([wire.AWARENESS], huge),
    'invalid UTF-8': updateFrame([...item(4), 2, 0xc3, 0x28, 0]),
    'values nested 100,000 deep': updateFrame([...item(8), 1, ...Array.from({ length: 100_000 }, () => [117, 1]).flat(), 126, 0]),
    'an integer of over 64 bits': updateFrame([...item(8), 1, 125, ...Array(10).fill(0xff), 1, 0]),
    'half an update': updateFrame(item(4)),
  };
  for (const [name, frame] of Object.entries(frames)) {
    test(`${name} closes only that socket`, async () => {
      const page = await agent.page('Fine');
      const [bad, good] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token)));
      bad.send(frame);

      assert.deepEqual(await bad.closed, { code: 4400, reason: 'ERR_MALFORMED' });
      await good.type(page.pageId, 'Fine', ' still');
      assert.equal(await page.html(), '<p>Fine still</p>');
    });
  }

  test('an update that yrs cannot apply reloads its document alone, and is never replayed', async () => {
    const [page, other] = [await agent.page('Good'), await agent.page('Other')];
    const [bad, neighbour] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token)));
    const elsewhere = await Socket.join(relay, other.docId, token);
    // The second item names the first, a piece of text, as its parent.
    bad.send(updateFrame([1, 2, 7, 0, 4, 1, 1, 0x74, 1, 0x61, 4, 0, 7, 0, 1, 0x62, 0]));

    assert.deepEqual([(await bad.closed).code, (await neighbour.closed).code], [4400, 1012]);
    await elsewhere.type(other.pageId, 'Other', ' one');
    await relay.restart();
    const later = await Socket.join(relay, page.docId, token);
    assert.deepEqual([later.lines(page.pageId), later.ydoc.getText('t').length], [['Good'], 0]);
  });
});
