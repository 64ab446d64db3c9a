// Blocks, sections, pages, find and replace, and partial reads.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { Relay, root } from './support/relay.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);

/** Each case is a page, a call, and the page after it or the refusal. */
function cases(tool, rows) {
  for (const [before, args, after] of rows) {
    test(`${tool} ${JSON.stringify(args)} on ${JSON.stringify(before)}`, async () => {
      const page = await agent.page(before);
      if (typeof after === 'string') {
        await page.call(tool, args);
        return assert.equal(await page.markdown(), after);
      }
      const { revision } = await page.read();
      const refusal = await page.refusal(tool, args);
      assert.match(refusal, after);
      assert.equal((await page.read()).revision, revision);
    });
  }
}

const table = '| a |\n| --- |\n| b |';

cases('insert_block', [
  ['a\n\nb', { anchor: 'a', content: 'x' }, 'a\n\nx\n\nb'],
  ['a\n\nb', { anchor: 'a', side: 'before', content: 'a' }, 'a\n\na\n\nb'],
  ['a', { position: 'start', content: '# x' }, '# x\n\na'],
  ['', { position: 'end', content: 'x' }, 'x'],
  ['- a\n  - b\n- c', { anchor: 'a', content: 'x\n\ny' }, '- a\n  - b\n- x\n- y\n- c'],
  ['- [x] a', { anchor: 'a', content: 'x\n\n- [x] y' }, '- [x] a\n- [ ] x\n- [x] y'],
  [`${table}\n\nz`, { kind: 'table', content: 'x' }, `${table}\n\nx\n\nz`],
  ['a', { content: 'x' }, /^ERR_TARGET_MISSING/],
  ['a', { anchor: 'a', content: ' ' }, /^ERR_INSERT_EMPTY/],
  ['a', { anchor: 'a', position: 'end', content: 'x' }, /not both/],
  ['a', { anchor: 'a', side: 'left', content: 'x' }, /side: it must be one of \["before","after"\]/],
  [`${'>'.repeat(60)} a`, { anchor: 'a', content: `${'>'.repeat(9)} x` }, /^ERR_PROSE_TOO_LARGE: .*64 levels/],
]);

cases('delete_block', [
  ['- a\n  - b\n- c', { anchor: 'a' }, '- c'],
  ['- a\n\nb', { anchor: 'a' }, 'b'],
  ['> a\n\nb', { anchor: 'a' }, '>\n\nb'],
  [`${table}\n\nz`, { anchor: 'b', kind: 'table' }, 'z'],
  ['![1](a.png)\n\n***\n\n![2](b.png)', { kind: 'image', index: 1 }, '![1](a.png)\n\n***'],
  ['<figure><img src="a.png"><figcaption>c</figcaption></figure>\n\nz', { kind: 'image' }, 'z'],
  ['***\n\na\n\n***', { kind: 'rule' }, /^ERR_BLOCK_NOT_FOUND: .*0 to 1/],
  ['a', { anchor: 'a', kind: 'table' }, /^ERR_BLOCK_NOT_FOUND/],
  ['a', { kind: 'rule', index: -1 }, /index: it must be a whole number from 0/],
]);

cases('move_block', [
  ['a\n\nb\n\nc', { anchor: 'a', targetAnchor: 'b' }, 'b\n\na\n\nc'],
  ['a\n\nb\n\nc', { anchor: 'c', targetAnchor: 'a', side: 'before' }, 'c\n\na\n\nb'],
  ['a', { anchor: 'a', position: 'start' }, 'a'],
  ['- a', { anchor: 'a', position: 'start' }, '- a'],
  ['- a\n\nz\n\n1. b', { anchor: 'a', targetAnchor: 'b' }, 'z\n\n1. b\n2. a'],
  ['- a\n  - b', { anchor: 'b', targetAnchor: 'a' }, '- a\n- b'],
  [`z\n\n${table}\n\n***`, { kind: 'rule', targetKind: 'table', side: 'before' }, `z\n\n***\n\n${table}`],
  [`z\n\n${table}`, { kind: 'table', position: 'start' }, `${table}\n\nz`],
  ['a', { anchor: 'a', targetAnchor: 'a' }, /^ERR_MOVE_SELF/],
  ['- a\n  - b', { anchor: 'a', targetAnchor: 'b' }, /^ERR_MOVE_INTO_SELF/],
  ['- a\n\nb', { anchor: 'a', targetAnchor: 'b' }, /^ERR_MOVE_CROSS_CONTEXT/],
  ['a', { anchor: 'a' }, /^ERR_TARGET_MISSING/],
]);

cases('set_prose', [
  ['- [ ] a\n  - b\n- [ ] c', { anchor: 'a', content: '- [x] a' }, '- [x] a\n  - b\n- [ ] c'],
  ['- [x] a', { anchor: 'a', content: '- [ ] b\n- [x] c' }, '- [ ] b\n- [x] c'],
  ['- a', { anchor: 'a', content: '- b' }, '- b'],
]);

const edit = (find, replace) => ({ edits: [{ find, replace }] });
cases('edit_text', [
  ['Ship on **Monday** at [noon](x).', edit('on Monday at noon', 'by Friday at dusk'), 'Ship by **Friday** at [dusk](x).'],
  ['a **b c** d', edit('b c', 'b x c'), 'a **b x c** d'],
  ['see [this](x)', edit('this', 'this now'), 'see [this](x) now'],
  ['Ask {{Who}} now', edit('Ask {{Who}} now', 'Tell {{Who}} later'), 'Tell {{Who}} later'],
  ['a b', edit('a b', '*a* <b>'), '\\*a\\* \\<b>'],
  ['a&nbsp;b 😀 世界', edit('a b 😀 世', '😁 新世'), '😁 新世界'],
  ['```\nx = 1\ny\n```', edit('1\r\ny', '2\nz'), '```\nx = 2\nz\n```'],
  [table, { edits: [{ find: 'a', replace: 'x' }, { find: 'x', replace: '' }] }, '|  |\n| --- |\n| b |'],
  ['one cat\n\ntwo cats', edit('cat', 'dog'), /^ERR_TEXT_AMBIGUOUS: .*blk-.*"one cat", blk-.*"two cats"/],
  ['aaa', edit('aa', 'b'), /^ERR_TEXT_AMBIGUOUS/],
  ['a **big** cat', edit('a **big** cat', 'x'), /^ERR_TEXT_NOT_FOUND: .*"a big cat".*without Markdown/],
  ['{{Who}}', edit('Who', 'x'), /^ERR_TEXT_NOT_FOUND/],
  ['a b', { edits: [{ find: 'a', replace: 'x' }, { find: 'c', replace: 'y' }] }, /^ERR_TEXT_NOT_FOUND: edits\[1\]/],
  ['a', edit('', 'x'), /find must not be empty/],
  ['a', { edits: [{ find: 'a', with: 'x' }] }, /`with`.*`replace`/],
]);

const sections = 'intro\n\n# A\n\na\n\n## B\n\n# C\n\n## D';
cases('insert_section', [
  [sections, { level: 1, title: ' *N* ', position: 'start' }, sections.replace('# A', '# \\*N\\*\n\n# A')],
  [sections, { level: 9, title: 'N', body: 'n', afterIndex: 0 }, sections.replace('## B', '###### N\n\nn\n\n## B')],
  [sections, { level: 1, title: 'N', afterIndex: 0, subsections: true }, sections.replace('# C', '# N\n\n# C')],
  [sections, { level: 1, title: 'N', afterIndex: 99, position: 'start' }, `${sections}\n\n# N`],
  [sections, { level: 1, title: ' ' }, /title/],
  [sections, { level: 1, title: 'N', afterId: 'gone' }, /^ERR_ID_NOT_FOUND/],
  [sections, { level: 1, title: 'N', expectedRevision: 'old' }, /^ERR_STALE_WRITE/],
]);

cases('restructure_outline', [
  [sections, { op: 'move', index: 0, toIndex: 2 }, 'intro\n\n## B\n\n# C\n\n# A\n\na\n\n## D'],
  [sections, { op: 'move', index: 0, toIndex: 2, subsections: true }, 'intro\n\n# C\n\n## D\n\n# A\n\na\n\n## B'],
  [sections, { op: 'move', index: 3, toIndex: 0 }, 'intro\n\n## D\n\n# A\n\na\n\n## B\n\n# C'],
  [sections, { op: 'demote', index: 2, subsections: true }, sections.replace('# C\n\n## D', '## C\n\n### D')],
  [sections, { op: 'move', index: 0, toIndex: 1, subsections: true }, /^ERR_MOVE_INTO_SELF/],
  [sections, { op: 'promote', index: 4 }, /out of range/],
  [sections, { op: 'move', index: 0 }, /^ERR_TARGET_MISSING: .*toId/],
]);

test('the outline tools answer with the section, and hold an id and an index to each other', async () => {
  const page = await agent.page(sections);
  const { outline } = await page.call('get_outline');
  const { section, fixes } = await page.call('restructure_outline', { op: 'promote', id: outline[2].id });

  assert.deepEqual([section, fixes[0].action], [{ index: 2, level: 1, title: 'C', id: outline[2].id }, 'clamped']);
  assert.match(await page.refusal('restructure_outline', { op: 'demote', id: section.id, index: 0 }), /^ERR_ID_INDEX_MISMATCH/);
});

test('every write refuses over 1 MiB, and flattens what nests over 64 deep', async () => {
  const [page, large] = [await agent.page('a'), 'x'.repeat((1 << 20) + 1)];
  const section = { level: 1, title: 'T' };
  for (const [tool, args] of [['insert_block', { position: 'end', content: large }], ['insert_section', { ...section, body: large }], ['edit_text', edit('a', large)]]) {
    assert.match(await page.refusal(tool, args), /^ERR_PROSE_TOO_LARGE/);
  }
  const { fixes } = await page.call('insert_section', { ...section, body: `${'>'.repeat(200)} deep` });
  assert.deepEqual([fixes[0].action, (await page.html()).match(/<blockquote>/g).length], ['dropped', 63]);
});

test('pages are renamed, reordered and deleted, but never the last', async () => {
  const page = await agent.page('First');
  const { docId, pageId } = page;
  const { id } = await agent.call('add_prose_page', { docId });
  const mira = await Socket.join(relay, docId, token);
  mira.ydoc.getMap('prosePages').set(id, { ...mira.ydoc.getMap('prosePages').get(id), color: 'red' });
  await mira.sync();
  await page.call('rename_prose_page', { pageId: id, name: ' New ' });
  await agent.call('reorder_prose_pages', { docId, order: JSON.stringify([id, pageId]) });

  assert.match(await agent.refusal('reorder_prose_pages', { docId, order: [id, id] }), /permutation/);
  await page.call('delete_prose_page');
  assert.match(await page.refusal('delete_prose_page', { pageId: id }), /^ERR_LAST_PAGE/);
  await mira.sync();
  const { name, order, color } = mira.ydoc.getMap('prosePages').get(id);
  assert.deepEqual([name, order, color, mira.lines(pageId)], ['New', 0, 'red', []]);
});

describe('reading as Markdown', () => {
  const html = readFileSync(join(root, 'document/tests/document/every_node.html'), 'utf8');
  const rich = '<p>Ask <span style="color: #c00">our <u>old</u></span> friend <span data-field data-name="Who"></span></p>';

  test('writing it back changes nothing, and changing a word changes that word alone', async () => {
    const page = await agent.page(html + rich, 'html');
    const [before, markdown] = [await page.read(), await page.markdown()];
    assert.equal((await page.write(markdown)).revision, before.revision);

    await page.write(markdown.replace('old', 'new'));
    assert.equal((await page.read()).content, before.content.replace('old<', 'new<'));
  });
});

describe('reading a part', () => {
  const long = Array.from({ length: 100 }, (_, at) => `## Part ${at}\n\n${`Sentence ${at} goes on. `.repeat(48)}End ${at}.`).join('\n\n');

  test('a section or a range says first that more remains', async () => {
    const page = await agent.page(sections);
    const [, a, text, b, c] = await page.ids();
    const read = await page.call('get_prose', { section: a, format: 'markdown' });

    assert.deepEqual([Object.keys(read)[0], read.page.content], ['partial', '# A\n\na']);
    assert.equal(await page.markdown({ section: a, subsections: true }), '# A\n\na\n\n## B');
    assert.equal(await page.markdown({ fromId: text, untilId: c }), 'a\n\n## B\n\n# C');
    assert.match(await page.refusal('get_prose', { fromId: c, untilId: b }), /^ERR_ANCHOR_RANGE/);
  });

  test('a cursor walks the whole page within its budget, though someone types above it', async () => {
    const mine = await agent.page(long);
    const [page, parts] = [mine.as(await relay.agent(token)), []];
    let cursor;
    do {
      const read = await page.call('get_prose', { maxBytes: 10_000, cursor, format: 'markdown' });
      assert(read.page.content.length <= 10_000);
      parts.push(read.page.content);
      cursor = read.cursor;
      await mine.call('insert_block', { position: 'start', content: 'New' });
    } while (cursor);
    assert.equal(parts.join('\n\n'), long);

    const { fixes } = await page.write(long.replace('## Part 90\n\n', ''));
    assert.deepEqual([fixes, await page.markdown()], [undefined, 'New\n\n'.repeat(parts.length) + long.replace('## Part 90\n\n', '')]);
  });

  test('a part that is written back as the whole page does not lose the rest', async () => {
    const page = (await agent.page(sections)).as(await relay.agent(token));
    const part = await page.markdown({ section: (await page.call('get_outline')).outline[0].id });
    await page.write(`${part} more`);

    assert.equal(await page.markdown(), sections.replace('\na\n', '\na more\n'));
  });

  test("it moves the base only for what it showed, so a person's words elsewhere stay", async () => {
    const page = await agent.page(sections);
    await (await Socket.join(relay, page.docId, token)).type(page.pageId, 'intro', ' by Mira');
    await page.markdown({ section: (await page.call('get_outline')).outline[2].id });
    const { fixes } = await page.write(sections.replace('# C', '# Z'));

    assert.deepEqual([fixes, await page.markdown()], [undefined, sections.replace('# C', '# Z').replace('intro', 'intro by Mira')]);
  });

  test('fixing a sentence of a 100 KB page moves under a tenth of the bytes of rewriting it', async (t) => {
    const { docId } = await agent.page(long);
    let moved = 0;
    async function call(name, args) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: `docushark_${name}`, arguments: { docId, ...args } } });
      const answer = await (await relay.post(body)).text();
      moved += body.length + answer.length;
      return JSON.parse(answer).result.structuredContent;
    }
    const { outline } = await call('get_outline');
    await call('get_prose', { section: outline[50].id, format: 'markdown' });
    assert((await call('edit_text', edit('End 50.', 'The end.'))).ok);
    const small = moved;
    await call('set_prose', { content: (await call('get_prose', { format: 'markdown' })).pages[0].content.replace('The end', 'Fin') });

    t.diagnostic(`${small} bytes against ${moved - small}, for a page of ${long.length}`);
    assert(small * 10 < moved - small);
  });
});
