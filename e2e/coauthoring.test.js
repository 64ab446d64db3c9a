// An agent on the official MCP client and a person in Chromium, on one page at one time.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Person } from './support/browser.js';
import { Relay, root } from './support/relay.js';
import { eventually, until } from './support/wait.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const observer = await relay.agent(await relay.token('observer'));

const scripts = {
  ASCII: { line: 'We ship on Monday if the tests pass.', old: 'Monday', fresh: 'Friday', after: 'tests', keys: ' really' },
  'emoji and CJK': { line: '🚀 我们在周一发布，如果测试通过 👩‍👩‍👧。', old: '周一', fresh: '周五🎉', after: '测试', keys: '全部😀' },
};

for (const [script, { line, old, fresh, after, keys }] of Object.entries(scripts)) {
  for (const format of ['markdown', 'html']) {
    const markdown = `# Plan\n\n${line}\n\nRisks: none.`;
    const merged = (typed) => line.replace(old, fresh).replace(after, after + typed);

    /** Reads now, and returns the write that is to follow. */
    async function draft(page) {
      const { content } = await page.read();
      const text = format === 'html' ? `${content}<p>Owner: Ana.</p>` : `${markdown}\n\nOwner: Ana.`;
      return () => page.write(text.replace(old, fresh).replace('none', 'few'), { format });
    }

    test(`a rewrite from an older read keeps the keys and the caret: ${format}, ${script}`, async () => {
      const page = await agent.page(markdown);
      const mira = await Person.open(relay, page, token);
      const write = await draft(page);
      await mira.clickAfter(after);
      await mira.type(keys);
      await until(async () => (await page.as(observer).html()).includes(after + keys));

      assert.equal((await write()).merged, true);

      await eventually(async () =>
        assert.deepEqual(await mira.lines(), ['Plan', merged(`${keys}|`), 'Risks: few.', 'Owner: Ana.']),
      );
      await mira.type('!');
      await until(async () => (await page.html()).includes(merged(`${keys}!`)));
      await mira.close();
    });

    test(`a rewrite in the middle of a burst of typing loses no key: ${format}, ${script}`, async () => {
      const page = await agent.page(markdown);
      const mira = await Person.open(relay, page, token);
      const write = await draft(page);
      await mira.clickAfter(after);
      const burst = keys.repeat(8);
      const typing = mira.type(burst, { delay: 10 });
      await until(async () => (await mira.ownUpdates()) >= 3);

      await Promise.all([write(), typing]);

      await eventually(async () => assert.equal((await mira.lines())[1], merged(`${burst}|`)));
      await until(async () => (await page.html()).includes(merged(burst)));
      await mira.close();
    });
  }
}

test('what was typed offline joins what an agent wrote meanwhile, each paragraph once', async () => {
  const page = await agent.page('Ship on Monday.\n\nRisks: none.');
  const mira = await Person.open(relay, page, token);
  await mira.setOnline(false);
  await mira.clickAfter('none');
  await mira.type(' so far');
  await relay.restart();
  await page.write('Ship on Friday.\n\nRisks: none.');

  await mira.setOnline(true);

  await eventually(async () => assert.equal(await page.html(), '<p>Ship on Friday.</p><p>Risks: none so far.</p>'));
  await eventually(async () => assert.deepEqual(await mira.lines(), ['Ship on Friday.', 'Risks: none so far|.']));
  await mira.close();
});

test('the editor keeps every node that the relay writes, whatever it was given', async () => {
  const page = await agent.page('Start');
  const mira = await Person.open(relay, page, token);
  const writes = [
    readFileSync(join(root, 'document/tests/document/every_node.html'), 'utf8'),
    '<ul></ul><ol><li></li><li><h1>a</h1></li><li><pre>b</pre></li><li><ul><li>c</li></ul></li></ol><li>stray</li>',
    '<p>a<img src="x.png">b<div>c</div></p><blockquote></blockquote><marquee>d</marquee>',
    '<table></table><table><tr></tr><tr><td></td><td rowspan="9">a</td></tr><tr><th colspan="4">b</th></tr></table>',
    '<figure>a</figure><figure><img src="x.png"></figure><figcaption>b</figcaption><div data-gallery>c</div>',
    '<ul data-type="taskList"><li>a</li></ul><ul><li data-type="taskItem">b</li></ul><div data-callout></div>',
    '<pre><b>a</b><span data-field data-name="b"></span></pre><p><a href="/" title="T"><b><code>c</code></b></a></p>',
    `${'<blockquote><ul><li>'.repeat(100)}deep`,
  ];
  for (const [index, html] of writes.entries()) {
    const { revision } = await page.write(`<p>write ${index}</p>${html}`, { format: 'html' });
    await until(async () => (await mira.lines())[0] === `write ${index}`);

    assert.equal(await mira.ownUpdates(), 0, html);
    assert.equal((await page.read()).revision, revision);
  }
  await mira.close();
});

const sections = '# One\n\na\n\nb\n\nc\n\nd\n\n# Two\n\nMine';
const table = '| a | b |\n|---|---|\n| c | Mine |\n| e | f |';
for (const [name, content, tool, changes] of [
  ['a section that a longer one is moved past', sections, 'restructure_outline', [{ op: 'move', id: undefined, index: 0, toIndex: 1 }]],
  ['the block that is moved', sections, 'move_block', [{ position: 'start' }]],
  ['a cell', table, 'edit_table', [
    { op: 'addColumn', col: 1, side: 'before' },
    { op: 'moveRow', from: 1, to: 2 },
    { op: 'moveColumn', from: 2, to: 0 },
    { op: 'addRow', row: 0, cells: ['x'] },
    { op: 'mergeCells', fromRow: 0, fromCol: 0, toRow: 0, toCol: 1 },
    { op: 'deleteColumn', col: 1 },
    { op: 'setColumnWidth', col: 0, width: 90 },
  ]],
]) {
  test(`a person typing in ${name} keeps their keys and caret`, async () => {
    const page = await agent.page(content);
    const [, id] = (await page.read()).content.match(/id="([^"]+)">Mine/);
    const mira = await Person.open(relay, page, token);
    await mira.clickAfter('Mine');
    const keys = ' and more'.repeat(10);
    const typing = mira.type(keys, { delay: 10 });
    await until(async () => (await page.as(observer).html()).includes('Mine and'));

    for (const change of changes) await page.call(tool, { id, ...change });
    await typing;

    await eventually(async () => assert((await mira.lines()).includes(`Mine${keys}|`), await mira.lines()));
    await until(async () => (await page.html()).includes(`Mine${keys}<`));
    await mira.close();
  });
}
