// People at the browser editor, with each other and with an agent.

import assert from 'node:assert/strict';
import { afterEach, test } from 'node:test';

import { Page } from './support/agent.js';
import { Relay } from './support/relay.js';
import { fillSignIn } from './support/sign-in.js';
import { refusedUpgrade } from './support/socket.js';
import { User } from './support/user.js';
import { PASSWORD } from './support/visitor.js';
import { eventually, until } from './support/wait.js';

const relay = await Relay.start();
const [ana, bo, vi] = [await User.add(relay, 'ana'), await User.add(relay, 'bo'), await User.add(relay, 'vi', { role: 'member' })];
const agent = await relay.agent(await relay.token('Scribe'));
afterEach(() => [ana, bo, vi].forEach((user) => user.assertNoFaults()));

test('the one printed link leads to typing', async () => {
  const own = await Relay.start();
  const founder = await User.anonymous(own);
  await founder.tab.goto(own.banner.match(/http:\S+\/join\S+/)[0]);
  await founder.tab.getByLabel('Name').fill('ana');
  await founder.tab.getByLabel('New password').fill(PASSWORD);
  await founder.button('Continue').click();
  await founder.tab.locator('.tiptap:focus').waitFor();
  await founder.type('Hello');
  await founder.status();

  const reader = await own.agent();
  const [{ id: docId }] = (await reader.call('list_documents')).documents;
  assert.equal(await new Page(reader, docId).markdown({ pageId: (await reader.call('get_document', { docId })).prosePages[0].id }), 'Hello');
});

test("an agent's url opens the document, after signing in", async () => {
  const [{ id, url }, guest] = [await agent.call('create_document', { content: 'For you' }), await User.anonymous(relay)];
  assert.equal((await agent.call('get_document', { docId: id })).url, url);
  await guest.tab.goto(url);
  await fillSignIn(guest.tab, 'ana');
  assert.deepEqual(await guest.lines(), ['For you']);
});

test('two people and an agent write prose and draw, and one comes back from offline after a restart', async () => {
  const { id: docId, prosePageId, canvasPageId } = await agent.call('create_document', { content: 'First.\n\nSecond.\n\nThird on Monday.' });
  const [prose, canvas] = [prosePageId, canvasPageId].map((id) => new Page(agent, docId, id));
  await canvas.call('add_shapes', { shapes: ['a', 'b'].map((id, at) => ({ kind: 'rectangle', id, text: id, x: 300 * at })) });
  await Promise.all([ana.open(prose), bo.open(prose)]);
  await Promise.all([ana.clickAfter('First.'), bo.clickAfter('Second.')]);
  await Promise.all([ana.type(' Ana here.'), bo.type(' Bo here.'), prose.call('edit_text', { edits: [{ find: 'Monday', replace: 'Friday' }] })]);
  await ana.tab.locator('.tiptap').getByText('bo', { exact: true }).waitFor();
  await bo.button('Canvas').click();
  await bo.shape('a').waitFor();
  await bo.status();

  await bo.profile.setOffline(true);
  await bo.status('Offline');
  await bo.dragBy(bo.shape('a'), 0, 150);
  await bo.button('Prose').click();
  await bo.clickAfter('Bo here.');
  await bo.type(' Offline.');
  await bo.status('Offline, kept on this device');
  await ana.type(' Still here.');
  await ana.status();
  await relay.restart('SIGKILL');
  await prose.call('insert_block', { position: 'end', content: 'Fourth.' });
  await canvas.call('update_shape', { id: 'b', patch: { text: 'renamed' } });
  await bo.profile.setOffline(false);
  await bo.status();

  const expected = ['First. Ana here. Still here.', 'Second. Bo here. Offline.', 'Third on Friday.', 'Fourth.'];
  for (const user of [ana, bo]) await eventually(async () => assert.deepEqual(await user.lines(), expected));
  assert.equal(await prose.markdown(), expected.join('\n\n'));
  const { shapes } = await canvas.call('get_page');
  assert.deepEqual(shapes.map(({ text, y }) => [text, y > 50]), [['a', true], ['renamed', false]]);
  await ana.button('Canvas').click();
  await ana.shape('b').getByText('renamed').waitFor();
});

test('two people type in one paragraph while an agent rewrites the page, and every key stays in its place', async () => {
  const page = await agent.page('Left and right, take 0.\n\n- Item');
  await Promise.all([ana.open(page), bo.open(page)]);
  await Promise.all([ana.clickAfter('Left'), bo.clickAfter('right')]);
  const [anas, bos] = [' naïve 日本語 one two three', ' four five 🙂 six seven'];
  const rewrite = async () => {
    for (let take = 0; take < 8; take++) await page.write(`Above ${take}\n\n${(await page.markdown()).replace(/^Above.\d\s+/, '').replace(`take ${take}`, `take ${take + 1}`)}`);
  };
  await Promise.all([ana.type(anas), bo.type(bos), rewrite()]);

  const expected = ['Above 7', `Left${anas} and right${bos}, take 8.`, 'Item'];
  for (const user of [ana, bo]) await eventually(async () => assert.deepEqual(await user.lines(), expected));
});

test('"Saved" waits for the relay, and edits outlive a reload while it is away', async () => {
  const own = await Relay.start();
  const [user, page] = [await User.add(own, 'cy'), await (await own.agent()).page('Draft')];
  await user.open(page);
  await user.status();
  await until(() => user.tab.evaluate(async () => (await (await caches.open('editor')).keys()).filter(({ url }) => /main-/.test(url)).length === 2));
  await user.clickAfter('Draft');

  own.process.kill('SIGSTOP');
  await user.type(' one');
  await user.status('Saving…');
  await own.stop('SIGKILL');
  await user.status('Offline, kept on this device');
  await user.tab.reload();
  await user.status('Offline, kept on this device');
  await user.clickAfter('Draft one');
  await user.type(' two');
  await own.start();
  await user.status();
  await own.restart('SIGKILL');
  assert.equal(await page.markdown(), 'Draft one two');
});

test('an agent that writes appears by name for a moment, and what it changed is marked', async () => {
  const page = await agent.page('Stays.\n\n- Stays too.\n- Changes.');
  await ana.open(page);
  await ana.status();
  await page.call('edit_text', { edits: [{ find: 'Changes', replace: 'Changed' }] });

  await ana.tab.getByRole('listitem', { name: 'Scribe' }).waitFor();
  assert.deepEqual(await ana.tab.locator('.tiptap .changed').allTextContents(), ['Changed.']);
  await ana.tab.getByRole('listitem', { name: 'Scribe' }).waitFor({ state: 'detached' });
  assert.equal(await ana.tab.locator('.tiptap .changed').count(), 0);
});

test("undo takes back one's own edits and nobody else's", async () => {
  const page = await agent.page('One.\n\nTwo.');
  await ana.open(page);
  await ana.clickAfter('One.');
  await ana.type(' Mine.');
  await page.call('edit_text', { edits: [{ find: 'Two.', replace: 'Two. Theirs.' }] });
  await ana.tab.getByText('Theirs').waitFor();
  for (let count = 0; count < 8; count++) await ana.press('Control+z');
  assert.deepEqual(await ana.lines(), ['One.', 'Two. Theirs.']);
});

test('sharing lets someone in to view and then to edit, and taking it back shuts them out', async () => {
  const page = await agent.page('Secret');
  await vi.tab.goto(`/d/${page.docId}`);
  await vi.tab.getByText('not shared with you').waitFor();
  await ana.open(page);
  await ana.button('Share').click();
  await ana.tab.getByLabel('Access', { exact: true }).selectOption('view');
  await ana.answer({ Member: 'vi' }, 'Add');
  await ana.tab.getByLabel('Access of vi').waitFor();

  await vi.open(page);
  await vi.status('View only');
  assert.deepEqual([await vi.tab.locator('.tiptap').getAttribute('contenteditable'), await vi.tab.getByRole('toolbar').count()], ['false', 0]);
  await ana.tab.getByLabel('Access of vi').selectOption('edit');
  await vi.status();
  await vi.clickAfter('Secret');
  await vi.type('!');
  await eventually(async () => assert.equal(await page.markdown(), 'Secret!'));
  await vi.status();
  await ana.tab.getByLabel('Access of vi').selectOption('none');
  await vi.tab.getByText('not shared with you').waitFor();
  assert.equal(await vi.tab.getByText('Secret').count(), 0);
});

test('the home page files, finds and deletes documents, and tabs add, rename and delete pages', async () => {
  await ana.tab.goto('/');
  await ana.button('New document').click();
  await ana.tab.getByLabel('Title', { exact: true }).fill('Roadmap');
  await ana.choose('Add a page', 'Canvas page');
  await ana.tab.locator('.canvas').waitFor();
  await ana.choose('This page', 'Rename');
  await ana.answer({ Name: 'Sketch' }, 'Rename');
  await ana.button('Canvas').click();
  await ana.choose('This page', 'Delete');
  await ana.answer({}, 'Delete');
  await eventually(async () => assert.deepEqual(await ana.tab.locator('.tabs > div > button:first-child:visible').allInnerTexts(), ['Prose', 'Sketch']));

  await ana.tab.getByRole('link', { name: 'All documents' }).click();
  await ana.choose('Actions for Roadmap', 'Move to a folder');
  await ana.answer({ Folder: 'Plans/2027' }, 'Move');
  await ana.tab.getByRole('link', { name: 'Plans', exact: true }).click();
  assert.equal(await ana.tab.getByRole('listitem').count(), 1);
  await ana.choose('Actions for Roadmap', 'Delete');
  await ana.answer({}, 'Delete');
  await ana.tab.getByText('Nothing is here yet').waitFor();
  await ana.tab.goto('/d/no-such-id');
  await ana.tab.getByText('There is no such document').waitFor();
});

test('signing out removes the copies on the device, and an editor with another schema is not let in', async () => {
  const [user, page] = [await User.add(relay, 'di'), await agent.page('Private')];
  await user.open(page);
  await user.status();
  await user.choose('Account', 'Sign out');
  await user.tab.waitForURL('**/sign-in');

  assert.deepEqual(await user.tab.evaluate(async () => [await indexedDB.databases(), localStorage.length]), [[], 0]);
  assert.equal((await refusedUpgrade(`${relay.socketUrl}/${page.docId}?schema=0&token=${await relay.token('old')}`))[0], 426);
});
