// A person stays in charge, in Chromium: search, comments, suggestions, history and undo.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay } from './support/relay.js';
import { User } from './support/user.js';
import { eventually } from './support/wait.js';

const relay = await Relay.start();
const [agent, ana] = [await relay.agent(await relay.token('Claude')), await User.add(relay, 'ana')];
const { tab } = ana;
const snap = (name) => process.env.SCREENSHOTS && tab.screenshot({ path: join(process.env.SCREENSHOTS, `review-${name}.png`) });

async function comment(words, text) {
  await ana.clickAfter(words);
  for (const _ of words) await ana.press('Shift+ArrowLeft');
  await tab.waitForFunction((length) => ((it) => it.to - it.from === length)(document.querySelector('.tiptap').editor.state.selection), words.length);
  await ana.button('Add a comment').click();
  await ana.answer({ 'Your comment': text }, 'Comment');
  await tab.locator('.margin').getByText(text).waitFor();
}

test('a comment leads to a suggestion, which is accepted, and a bad edit is undone alone', async () => {
  const page = await agent.page('# Launch\n\nWe ship on Monday, if the tests pass.\n\nThe budget is 40,000.');
  const [{ docId }, { cursor }] = [page, await agent.call('get_changes', { since: 'now' })];
  await ana.open(page);
  await comment('Monday', 'Make it <Friday>, please.');

  const [found] = (await agent.call('get_changes', { since: cursor })).events;
  assert.deepEqual([found.event, found.author, found.quote, found.text], ['commented', 'ana', 'Monday', 'Make it <Friday>, please.']);
  await page.call('edit_text', { edits: [{ find: found.quote, replace: 'Friday' }], suggest: true });
  await agent.call('reply_to_comment', { docId, threadId: found.id, text: 'I have suggested that.' });
  const suggestion = tab.locator('.tiptap').getByRole('article', { name: 'Suggestion' });
  await tab.locator('.margin').getByText('I have suggested that.').waitFor();
  assert.deepEqual([await suggestion.locator('del').textContent(), await suggestion.locator('ins').textContent()], ['Monday', 'Friday']);
  assert.match(await page.markdown(), /Monday/);
  await snap('suggestion');
  await suggestion.getByRole('button', { name: 'Accept' }).click();
  await suggestion.waitFor({ state: 'detached' });
  await ana.button('Resolve').click();

  await page.call('edit_text', { edits: [{ find: 'is 40,000', replace: 'is whatever' }] });
  await ana.clickAfter('The');
  await ana.type(' yearly');
  await ana.button('History').click();
  await tab.getByRole('button', { name: /Claude.*Edited text/ }).click();
  await tab.locator('.panel ins').getByText('whatever').waitFor();
  await snap('history');
  await ana.button('Undo this change').click();
  const expected = ['Launch', 'We ship on Friday, if the tests pass.', 'The yearly budget is 40,000.'];
  await eventually(async () => assert.deepEqual(await ana.lines(), expected));
  assert.equal(await page.markdown(), `# ${expected.join('\n\n')}`);
  ana.assertNoFaults();
});

test('a comment stays on its words and beside them, through typing and a split', async () => {
  const page = await agent.page('First line.\n\nSome text comes before the anchor and after it.');
  await ana.open(page);
  await comment('anchor', 'Here');
  await ana.clickAfter('comes ');
  await ana.type('first\n\n\nand ');
  await ana.status();
  await page.call('insert_block', { position: 'start', content: 'Above' });
  await tab.getByText('Above').waitFor();
  await eventually(async () => {
    const [words, card] = [tab.locator('.commented'), await tab.locator('.margin .card').boundingBox()];
    assert.deepEqual([await words.allTextContents(), Math.abs((await words.boundingBox()).y - card.y) < 20], [['anchor'], true]);
  });
  await tab.getByLabel('Reply').fill('Still here');
  await ana.press('Enter');
  await eventually(async () => assert.equal((await agent.call('list_comments', { docId: page.docId })).threads[0].comments.length, 2));
  ana.assertNoFaults();
});

test('a shape takes a comment, a suggestion is rejected, and a named version comes back', async () => {
  const page = await agent.page('Keep this.');
  const { docId } = page;
  const { nodes } = await agent.call('generate_diagram', { docId, mermaid: 'graph LR; api --> db' });
  await page.call('delete_block', { anchor: 'Keep this.', suggest: true });
  await ana.open(page);
  await ana.button('Reject').click();
  await ana.button('Canvas').click();
  await ana.shape(nodes.db).click();
  await ana.button('Add a comment').click();
  await ana.answer({ 'Your comment': 'Which one?' }, 'Comment');
  await ana.button('Show the comment').click();
  await tab.locator('.panel').getByText('Which one?').waitFor();
  await snap('shape');
  assert.deepEqual([(await agent.call('list_comments', { docId })).threads[0].shapeId, (await agent.call('list_suggestions', { docId })).suggestions], [nodes.db, []]);

  await ana.button('History').click();
  await ana.button('Name this version').click();
  await ana.answer({ Name: 'Agreed' });
  await tab.getByRole('button', { name: /Agreed/ }).waitFor();
  await agent.call('delete_shape', { docId, id: nodes.api });
  await tab.getByRole('button', { name: /Agreed/ }).click();
  await ana.button('Go back to this').click();
  await ana.answer({}, 'Go back');
  await ana.shape(nodes.api).waitFor();
  ana.assertNoFaults();
});

test('search leads to the block, and a query block shows what matches just now', async () => {
  const page = await agent.page(`${'Filler.\n\n'.repeat(80)}The <b>lighthouse</b> (old) stands.\n\n\`\`\`query\ntag: task\nshow: due\n\`\`\``);
  await tab.goto('/');
  await tab.getByLabel('Search').fill('lightho');
  await tab.locator('.results mark').waitFor();
  await snap('search');
  await tab.locator('.results mark').click();
  await eventually(async () => assert((await tab.getByText('(old) stands').boundingBox()).y < 800));

  await tab.getByText('No document matches.').waitFor();
  const { id: docId } = await agent.call('create_document', { name: 'Paint <it>' });
  await agent.call('batch', { docId, steps: [{ tool: 'set_tags', arguments: { tags: ['task'] } }, { tool: 'set_fields', arguments: { fields: [{ name: 'Due', value: 'May' }] } }] });
  await tab.getByRole('row', { name: 'Paint <it> May' }).waitFor();
  await snap('query');
  assert.doesNotMatch(await page.markdown(), /Paint/);
  await tab.getByRole('link', { name: 'Paint <it>' }).click();
  await tab.waitForURL(`**/d/${docId}`);
  ana.assertNoFaults();
});
