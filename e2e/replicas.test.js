// Seeded random edits by editors and an agent at once, with disconnects and restarts.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { getSchema } from '@tiptap/core';
import { EditorState, TextSelection } from '@tiptap/pm/state';
import { joinBackward, splitBlock, toggleMark, wrapIn } from '@tiptap/pm/commands';
import { wrapInList } from '@tiptap/pm/schema-list';
import * as prng from 'lib0/prng';
import { initProseMirrorDoc, updateYFragment } from 'y-prosemirror';
import * as Y from 'yjs';

import { extensions } from './support/editor/schema.js';
import { Relay } from './support/relay.js';
import { DIALECTS, Socket } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const schema = getSchema(extensions);

const type = (text) => (state, dispatch) => dispatch(state.tr.insertText(text));
const COMMANDS = [type('key '), type('漢字 '), type('é'), type(''), splitBlock, joinBackward, toggleMark(schema.marks.bold), wrapIn(schema.nodes.blockquote), wrapInList(schema.nodes.bulletList)];
const CONTENTS = ['Plain *words* here', '## A heading', '- one\n- two', '> Quoted', '| a | b |\n|---|---|\n| c | d |', '```\ncode\n```'];

/** What an editor does: it reads the page, which drops what the schema cannot hold, and writes a change. */
function edit(ydoc, pageId, random) {
  const fragment = ydoc.getXmlFragment(`prose:${pageId}`);
  const { doc, meta } = initProseMirrorDoc(fragment, schema);
  if (!doc.childCount) return;
  const from = prng.uint32(random, 0, doc.content.size);
  const to = Math.min(doc.content.size, from + prng.oneOf(random, [0, 0, 3, 12]));
  const state = EditorState.create({ doc, selection: TextSelection.between(doc.resolve(from), doc.resolve(to)) });
  prng.oneOf(random, COMMANDS)(state, (change) => ydoc.transact(() => updateYFragment(ydoc, fragment, change.doc, meta)));
}

async function callTool(page, random) {
  const [ids, content, html] = [await page.ids(), prng.oneOf(random, CONTENTS), (await page.read()).content];
  const id = prng.oneOf(random, [...ids, 'gone']);
  const [tool, args] = prng.oneOf(random, [
    ['set_prose', { id, content }],
    ['set_prose', { content: `${html.replace('key', 'lock')}<p>More</p>`, format: 'html' }],
    ['insert_block', { position: 'end', content }],
    ['insert_block', { id, side: 'after', content }],
    ['delete_block', { id }],
    ['move_block', { id, position: 'start' }],
    ['edit_table', { op: 'addRow', table: 0 }],
  ]);
  const { isError, content: [{ text }] } = await agent.attempt(tool, { docId: page.docId, ...args });
  assert.doesNotMatch(text, /ERR_INTERNAL/);
  return Number(!isError);
}

for (let seed = 1; seed <= Number(process.env.REMORA_SEEDS ?? 6); seed++) {
  test(`all replicas end equal, and valid under the schema: seed ${seed}`, async () => {
    const [random, page] = [prng.create(seed), await agent.page(CONTENTS.join('\n\n'))];
    const join = (ydoc) => Socket.join(relay, page.docId, token, { ydoc, dialect: prng.oneOf(random, DIALECTS) });
    const sockets = [await join(), await join(), await join()];
    const rejoin = async (at) => (await sockets[at].close(), (sockets[at] = await join(sockets[at].ydoc)));
    let written = 0;
    for (let step = 0; step < 200; step++) {
      const [at, roll] = [prng.uint32(random, 0, 2), prng.uint32(random, 0, 99)];
      if (roll < 60) edit(sockets[at].ydoc, page.pageId, random);
      else if (roll < 85) written += await callTool(page, random);
      else if (roll < 90) await sockets[at].close();
      else if (roll < 99) await rejoin(at);
      else await relay.restart('SIGKILL');
    }
    for (const at of [0, 1, 2, 0, 1]) await rejoin(at);
    // Concurrent edits can empty a list between them, which the first editor to look then removes.
    initProseMirrorDoc(sockets[0].prose(page.pageId), schema);
    for (const socket of sockets) await socket.sync();

    const fresh = await join(new Y.Doc());
    const { doc } = initProseMirrorDoc(fresh.prose(page.pageId), schema);
    doc.check();
    for (const socket of sockets) {
      assert.deepEqual(initProseMirrorDoc(socket.prose(page.pageId), schema).doc.toJSON(), doc.toJSON());
      assert.deepEqual(socket.errors, []);
    }
    assert.equal((await page.html()).replaceAll(/<[^>]*>|\s/g, ''), doc.textContent.replaceAll(/\s/g, ''));
    assert(written > 20);
  });
}
