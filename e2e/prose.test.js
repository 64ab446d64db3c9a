// Reading and writing prose through the tools, beside an editor on a socket.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import * as Y from 'yjs';

import { Relay } from './support/relay.js';
import { Socket, paragraph } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);

async function cast(content, format) {
  const page = await agent.page(content, format);
  return { page, pageId: page.pageId, mira: await Socket.join(relay, page.docId, token) };
}

describe('what a write costs the editors', () => {
  const lines = Array.from({ length: 100 }, (_, at) => `Paragraph ${at} has **some** words, like alpha${at} and more.`);
  const markdown = lines.join('\n\n');
  const change = (text) => text.replace('alpha50', 'omega');

  const writes = {
    'the page as Markdown': (page) => page.write(change(markdown)),
    'the page as HTML': async (page) => page.write(change((await page.read()).content), { format: 'html' }),
    'its block': async (page) => page.write(change(lines[50]), { id: (await page.ids())[50] }),
  };
  for (const [how, write] of Object.entries(writes)) {
    test(`changing one word by writing ${how} broadcasts under 200 bytes`, async (t) => {
      const { page, pageId, mira } = await cast(markdown);
      const before = mira.frames.length;
      await write(page);
      await mira.sync();

      const bytes = Buffer.concat(mira.frames.slice(before, -1)).length;
      t.diagnostic(`${bytes} bytes`);
      assert(bytes < 200, `${bytes} bytes`);
      assert.equal(mira.lines(pageId)[50], 'Paragraph 50 has some words, like omega and more.');
    });
  }

  test('writing back what was read broadcasts nothing, with or without a format', async () => {
    const { page, mira } = await cast(`${markdown}\n\n| a | {{today}} |\n|---|---|\n| $x$ | b |\n\n\`\`\`\na\n\nb\n\`\`\``);
    const { content, revision } = await page.read();
    const { modifiedAt } = await agent.call('get_document', { docId: page.docId });

    for (const format of ['html', undefined]) {
      assert.deepEqual(await page.write(content, { format }), { pageId: page.pageId, ok: true, revision });
    }
    await mira.sync();
    assert.deepEqual(mira.updates, []);
    assert.equal((await agent.call('get_document', { docId: page.docId })).modifiedAt, modifiedAt);
  });
});

describe('addressing', () => {
  test('a block is replaced by id or by its text, and keeps its id', async () => {
    const page = await agent.page('# Title\n\n- one\n- two\n\nEnd');
    const ids = await page.ids();
    await page.write('uno', { id: ids[1] });
    await page.write('## Fin', { anchor: ' End ' });

    assert.equal(await page.html(), '<h1>Title</h1><ul><li><p>uno</p></li><li><p>two</p></li></ul><h2>Fin</h2>');
    assert.deepEqual(await page.ids(), ids);
  });

  test('a range is replaced whole, and a task list with a paragraph after it all lands', async () => {
    const page = await agent.page('a\n\nb\n\nc\n\nd');
    await page.write('- [x] done\n\nafter', { anchor: 'b', anchorUntil: 'c' });

    const task = '<ul data-type="taskList"><li data-type="taskItem" data-checked="true"><p>done</p></li></ul>';
    assert.equal(await page.html(), `<p>a</p>${task}<p>after</p><p>d</p>`);
  });

  test('a target that is empty, misspelt, unknown or ambiguous writes nothing', async () => {
    const page = await agent.page('same\n\nsame\n\nlast');
    const before = await page.read();
    const [id] = await page.ids();
    for (const [args, expected] of [
      [{ anchor: '' }, /^ERR_ANCHOR_EMPTY/],
      [{ id: '' }, /^ERR_ID_NOT_FOUND/],
      [{ blockId: id }, /^Invalid arguments: .*`blockId`.*`id`/],
      [{ anchor: 'same' }, /^ERR_ANCHOR_AMBIGUOUS/],
      [{ anchor: 'las' }, /^ERR_ANCHOR_NOT_FOUND/],
      [{ id, anchor: 'last' }, /^ERR_ID_ANCHOR_MISMATCH/],
      [{ anchor: 'last', untilId: id }, /^ERR_ANCHOR_RANGE/],
      [{ untilId: id }, /^ERR_TARGET_MISSING/],
      [{ pageId: 'nope' }, /not found/],
      [{ format: 'rtf' }, /^Invalid arguments: format.*markdown/],
    ]) {
      assert.match(await page.refusal('set_prose', { content: 'x', ...args }), expected);
    }
    assert.deepEqual(await page.read(), before);
  });

  test('blocks that share an id or have none are never guessed at, and reads leave them alone', async () => {
    const { page, pageId, mira } = await cast('first');
    const [id] = await page.ids();
    const twin = paragraph('pasted');
    twin.setAttribute('id', id);
    mira.prose(pageId).push([twin, paragraph('no id')]);
    await mira.sync();

    assert.deepEqual(await page.ids(), [id, id]);
    assert.match(await page.refusal('set_prose', { id, content: 'x' }), /^ERR_ID_AMBIGUOUS/);
    await mira.sync();
    assert.deepEqual(mira.updates, []);
    await page.write('moved', { anchor: 'pasted' });
    await page.write('named', { anchor: 'no id' });
    assert.equal(await page.html(), '<p>first</p><p>moved</p><p>named</p>');
    assert.equal(new Set(await page.ids()).size, 3);
  });
});

describe('merging', () => {
  test("two writes with no read between them both keep a person's words", async () => {
    const { page, pageId, mira } = await cast('Ship on Monday.\n\nRisks: none.');
    await mira.type(pageId, 'none', ' so far');
    await page.write('Ship on Friday.\n\nRisks: none.');
    await page.write('Ship on Friday at noon.\n\nRisks: none.');

    assert.equal(await page.html(), '<p>Ship on Friday at noon.</p><p>Risks: none so far.</p>');
  });

  test('a change to the same word is a conflict that shows it, until the agent insists', async () => {
    const { page, pageId, mira } = await cast('Ship on Monday.');
    await mira.type(pageId, 'Monday', 's');

    const refusal = await page.refusal('set_prose', { content: 'Ship on Friday.' });
    assert.match(refusal, /^ERR_MERGE_CONFLICT: .*Ship on Mondays\./);
    assert.deepEqual(mira.updates, []);
    await page.write('Ship on Friday.', { baseRevision: refusal.match(/baseRevision (\w+)/)[1] });
    assert.equal(await page.html(), '<p>Ship on Friday.</p>');
  });

  test('expectedRevision refuses a stale write, and of two that name it exactly one wins', async () => {
    const { page, pageId, mira } = await cast('One.');
    const stale = (await page.read()).revision;
    await mira.type(pageId, 'One', ' more');
    assert.match(await page.refusal('set_prose', { content: 'x', expectedRevision: stale }), /^ERR_STALE_WRITE/);

    const args = { docId: page.docId, expectedRevision: (await page.read()).revision };
    const results = await Promise.all(['A', 'B'].map((content) => agent.attempt('set_prose', { ...args, content })));
    assert.equal(results.filter((result) => result.isError).length, 1);
  });

  test('overwrite, or a caller that never read the page, replaces it and is told what went', async () => {
    const { page, pageId, mira } = await cast('Mine.');
    await mira.type(pageId, 'Mine', ' and hers');
    const overwritten = await page.write('Anew.', { overwrite: true });
    const blind = await page.as(await relay.agent(token)).write('Other.');

    assert.deepEqual([overwritten.removed[0].text, blind.removed[0].text], ['Mine and hers.', 'Anew.']);
  });

  test("on a shared token, one agent's read does not expose another's stale write", async () => {
    const { page, pageId, mira } = await cast('Ship on Monday.\n\nRisks: none.');
    await page.read();
    await mira.type(pageId, 'none', ' so far');
    await page.as(await relay.agent()).read();

    const { fixes } = await page.write('Ship on Friday.\n\nRisks: none.');

    assert.equal(fixes[0].action, 'kept_newer_edit');
    assert.equal(await page.html(), '<p>Ship on Friday.</p><p>Risks: none so far.</p>');
    await page.write('Ship on Friday.\n\nRisks: none.', { baseRevision: fixes[0].baseRevision });
    assert.equal(await page.html(), '<p>Ship on Friday.</p><p>Risks: none.</p>');
  });

  test('a base outlives a restart', async () => {
    const { page, pageId, mira } = await cast('Ship on Monday.\n\nRisks: none.');
    await mira.type(pageId, 'none', ' so far');
    await relay.restart();

    assert.equal((await page.write('Ship on Friday.\n\nRisks: none.')).merged, true);
    assert.equal(await page.html(), '<p>Ship on Friday.</p><p>Risks: none so far.</p>');
  });
});

describe('what lands in the Y.Doc', () => {
  test('numbers stay numbers, nulls are left out, and adjacent text is one node', async () => {
    const { pageId, mira } = await cast('## A **b** c\n\n3. x\n\n- [x] y');
    const [heading, list, tasks] = mira.prose(pageId).toArray();

    assert.deepEqual(Object.keys(heading.getAttributes()).toSorted(), ['id', 'level']);
    assert.equal(heading.getAttribute('level'), 2);
    assert.equal(list.getAttribute('start'), 3);
    assert.equal(tasks.get(0).getAttribute('checked'), true);
    assert.deepEqual(
      heading.toArray().map((text) => text.toDelta()),
      [[{ insert: 'A ' }, { insert: 'b', attributes: { bold: {} } }, { insert: ' c' }]],
    );
  });

  test('marks, nodes and roots that the relay does not know survive its edits and a restart', async () => {
    const { page, pageId, mira } = await cast('Ship on Monday please.');
    const marks = { 'comment--a1': { id: 1 }, 'comment--b2': { id: 2 } };
    mira.prose(pageId).get(0).get(0).format(0, 4, marks);
    mira.prose(pageId).push([new Y.XmlElement('poll')]);
    mira.ydoc.getMap('whiteboard').set('note', 'kept');
    await mira.sync();
    await page.write((await page.read()).content.replace('Monday', 'Friday'));
    await relay.restart();

    const later = await Socket.join(relay, page.docId, token);
    const [first, poll] = later.prose(pageId).toArray();
    assert.deepEqual(first.get(0).toDelta(), [{ insert: 'Ship', attributes: marks }, { insert: ' on Friday please.' }]);
    assert.equal(poll.nodeName, 'poll');
    assert.equal(later.ydoc.getMap('whiteboard').get('note'), 'kept');
  });

  test('edits in Cyrillic, CJK and emoji land where Yjs puts them', async () => {
    const { page, pageId, mira } = await cast('Привет 😀 世界 😁 конец');
    await mira.type(pageId, '世界', '！');
    await page.write('Привет 😃 世界 😁 финал');
    await mira.sync();

    assert.deepEqual(mira.lines(pageId), ['Привет 😃 世界！ 😁 финал']);
    assert.equal(await page.html(), '<p>Привет 😃 世界！ 😁 финал</p>');
  });

  test('an edit that splits a surrogate pair leaves every replica alike', async () => {
    const { page, pageId, mira } = await cast('a😀b😁c');
    const text = mira.prose(pageId).get(0).get(0);
    text.insert(2, 'X');
    text.delete(6, 1);
    await mira.type(pageId, 'c', ' end');
    assert.equal(await page.html(), `<p>${mira.lines(pageId)[0]}</p>`);

    await page.write(`${mira.lines(pageId)[0]} more`);
    await mira.sync();
    assert.match(mira.lines(pageId)[0], /c end more$/);
    assert.deepEqual((await Socket.join(relay, page.docId, token)).lines(pageId), mira.lines(pageId));
  });
});

test('a CRLF file with a BOM gives the same page as a clean one', async () => {
  const clean = '# Title\n\n| a |\n|---|\n| b |\n\n```js\nx\ny\n```\n\n> [!WARNING]\n> Careful\n\n$$\nx^2\n$$\n';
  const pages = await Promise.all([clean, `\ufeff${clean.replaceAll('\n', '\r\n')}`].map((text) => agent.page(text)));

  assert.equal(await pages[1].html(), await pages[0].html());
});

test('a write of 1 MiB passes however JSON escapes it, and one byte more is refused', async () => {
  const page = await agent.page();
  const content = `\`\`\`\n${'\u0001'.repeat((1 << 20) - 8)}\n\`\`\``;
  await page.write(content);

  assert.match(await page.refusal('set_prose', { content: `${content}x` }), /^ERR_PROSE_TOO_LARGE/);
});
