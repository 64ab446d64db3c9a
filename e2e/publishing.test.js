// Published pages, as readers with no account get them.

import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay, temporaryDirectory } from './support/relay.js';
import { podVariables, startPostgres } from './support/services.js';
import { User } from './support/user.js';
import { until } from './support/wait.js';

const relay = await Relay.start();
const agent = await relay.agent();
const SVG = btoa('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><script>alert(1)</script></svg>');
const text = async (url, headers) => (await fetch(url, { headers })).text();
const status = async (url, headers) => (await fetch(url, { headers })).status;
const found = async (words, at = relay) => JSON.parse(await text(`${at.url}/api/public/search?${new URLSearchParams({ q: words })}`)).results.map(({ title }) => title);
const make = async (name, content, folder, by = agent) => (await by.call('create_document', { name, content, folder })).id;
const publish = async (docId, more, by = agent) => (await by.call('publish_document', { docId, ...more })).published[0].url;

async function attach(docId, by = agent) {
  return (await by.call('add_file', { docId, fileName: 'a.svg', base64: SVG, position: 'end' })).blobRef;
}

test('a listed page has navigation, an outline, diagrams, math, code and citations, with no script', async () => {
  const content = '## Tides & <time>\n\nAs [@li] shows, $x^2$.\n\n```rust\nfn main() { "</pre>" }\n```\n\n## Sources\n\n<div data-bibliography></div>';
  const [docId, other] = [await make('Café <guide>', content, 'Guides/Sea'), await make('Index of all', 'Nothing')];
  await agent.call('add_reference', { docId, items: [{ id: 'li', title: 'On Tides', author: [{ family: 'Li' }], issued: { 'date-parts': [[2020]] } }] });
  await agent.call('generate_diagram', { docId, mermaid: 'graph LR; moon --> sea' });
  await attach(docId);
  const url = await publish(docId, { listed: true });
  await agent.call('set_prose', { docId: other, content: `See [the guide](/d/${docId}#sources).` });
  await publish(other, { listed: true });
  assert.equal(url, `${relay.url}/p/default/guides/sea/caf%C3%A9-guide`);

  const { tab } = await User.anonymous(relay, { javaScriptEnabled: false });
  await tab.goto('/p/default/');
  await tab.locator('main').getByRole('link', { name: 'Index of all' }).click();
  await tab.getByRole('link', { name: 'the guide' }).click();
  assert.deepEqual([tab.url(), await tab.title(), await tab.locator('[aria-current]').textContent()], [`${url}#sources`, 'Café <guide>', 'Café <guide>']);
  assert.deepEqual(await tab.locator('.outline a').allTextContents(), ['Tides & <time>', 'Sources']);
  assert.match(await tab.locator('article').textContent(), /As \(Li, 2020\) shows[^]*"<\/pre>"[^]*Li\. \(2020\)/);
  assert.deepEqual([await tab.locator('math msup').count(), await tab.locator('.hl-storage').first().textContent()], [1, 'fn']);
  await tab.waitForLoadState();
  assert.deepEqual(await tab.locator('article img').evaluateAll((all) => all.map((it) => it.naturalWidth > 0)), [true, true]);

  await tab.getByLabel('Search').fill('moon');
  await tab.keyboard.press('Enter');
  await tab.locator('main').getByRole('link', { name: 'Café <guide>' }).waitFor();
});

test('a page is Markdown too, is listed in llms.txt, and has an ETag that changes with it', async () => {
  const docId = await make('Plain [one]', 'First words');
  const url = await publish(docId, { listed: true, path: 'Misc/Plain' });
  const accepts = ['text/markdown', 'text/html;q=0.5, text/markdown'].map((accept) => text(url, { accept }));
  assert.deepEqual(await Promise.all([text(`${url}.md`), ...accepts]), Array(3).fill('# Plain \\[one\\]\n\nFirst words\n'));
  assert((await text(`${relay.url}/p/default/llms.txt`)).includes(`- [Plain \\[one\\]](${relay.url}/p/default/misc/plain.md)`));

  const unchanged = { 'if-none-match': (await fetch(url)).headers.get('etag') };
  await agent.call('batch', { docId, steps: [{ tool: 'set_prose', arguments: { content: 'Second draft' } }, { tool: 'rename_document', arguments: { name: 'Renamed' } }] });
  assert.deepEqual([await status(url, unchanged), await found('second draft'), await found('first words')], [304, [], ['Plain [one]']]);
  assert.equal((await agent.call('list_published', { docId })).published[0].stale, true);
  assert.deepEqual([await publish(docId), await status(url, unchanged), await found('second draft')], [url, 200, ['Renamed']]);
  assert.equal(await publish(await make('Plain', '', 'misc'), { listed: true }), `${url}-2`);
});

test('a page that is shared by link is never listed or found, and no page reveals anything private', async () => {
  const [hidden, shared] = [await make('Private title', 'Private words'), await make('Whisper', 'Quiet albatross')];
  await agent.call('set_tags', { docId: hidden, tags: ['private'] });
  const [link, privateFile] = [await publish(shared), await attach(hidden)];
  const docId = await make('Open', `Old private draft\n\n[a](/d/${hidden}) [b](${relay.url}/d/${shared})\n\n\`\`\`query\ntag: private\n\`\`\``);
  await agent.call('batch', { docId, steps: [{ tool: 'delete_block', arguments: { anchor: 'Old private draft' } }, { tool: 'set_fields', arguments: { fields: [{ name: 'unused', value: 'private' }] } }] });
  await agent.call('add_comment', { docId, text: 'Private remark' });
  await agent.call('insert_block', { docId, position: 'end', content: 'Private suggestion', suggest: true });
  const url = await publish(docId, { listed: true });

  const everything = await Promise.all([url, `${url}.md`, `${relay.url}/p/default/`, `${relay.url}/p/default/llms.txt`].map((it) => text(it)));
  assert.doesNotMatch(everything.join(''), new RegExp(`private|whisper|${hidden}|${shared}|${link.split('/').at(-1)}`, 'i'));
  assert.deepEqual([await found('albatross'), await found('private')], [[], []]);
  const response = await fetch(link);
  assert.deepEqual([response.headers.get('x-robots-tag'), response.headers.get('referrer-policy')], ['noindex', 'no-referrer']);
  assert.doesNotMatch(await response.text(), /default|Open/);
  assert.deepEqual([await text(`${link}.md`), await status(`${link}/${privateFile}`)], ['# Whisper\n\nQuiet albatross\n', 404]);

  await agent.call('share_document', { docId: shared, user: await relay.token('vi', '--role', 'member').then(() => 'vi'), permission: 'edit' });
  const { published } = await (await relay.agent(await relay.token('vi', '--role', 'member'))).call('list_published');
  assert.deepEqual(published.map((it) => [it.title, it.url]), [['Whisper', undefined]]);
});

test('unpublishing or deleting takes the page and its files off every pod at once', async () => {
  const env = podVariables(await startPostgres());
  const [first, second] = [await Relay.start({ env }), await Relay.start({ env })];
  const owner = await first.agent(await first.token('owner'));
  for (const ending of ['unpublish_document', 'delete_document']) {
    const docId = await make('Brief', 'Fleeting', '', owner);
    await attach(docId, owner);
    const url = (await publish(docId, { listed: true }, owner)).replace(first.url, second.url);
    const file = second.url + (await text(url)).match(/src="(\/s\/.*?)"/)[1];
    const { headers } = await fetch(file);
    assert.deepEqual([headers.get('cache-control'), headers.get('content-security-policy').split(';')[0], await found('fleeting', second)], ['no-cache', 'sandbox', ['Brief']]);
    await owner.call(ending, { docId });
    const statuses = [url, `${url}.md`, `${second.url}/p/default/llms.txt`, file].map((it) => status(it, { 'if-none-match': headers.get('etag') }));
    assert.deepEqual([await Promise.all(statuses), await found('fleeting', second)], [[404, 404, 404, 404], []]);
  }
});

test('a page that stops being listed gets a new link, and a backup keeps the site', async () => {
  const docId = await make('Changing', 'Chameleon');
  await attach(docId);
  const listed = await publish(docId, { listed: true });
  const known = (await text(listed)).match(/src="(\/s\/[^/]+)/)[1];
  const backup = join(temporaryDirectory(), 'backup');
  await relay.command('backup', backup);
  const link = await publish(docId, { listed: false });
  assert.deepEqual([await status(listed), await status(relay.url + known), await status(link), await found('chameleon')], [404, 404, 200, []]);
  const restored = await Relay.start({ args: ['--data-dir', backup] });
  await until(async () => (await found('chameleon', restored)).length === 1);
});

test('where the browser has WebMCP, a page offers three tools that read, and axe finds nothing serious', async () => {
  const url = await publish(await make('Tools', '## One\n\nSextant\n\n## Two'), { listed: true });
  const { tab } = await User.anonymous(relay, { bypassCSP: true });
  await tab.addInitScript(() => (navigator.modelContext = { registerTool: (tool) => ((window.tools ??= {})[tool.name] = tool) }));
  await tab.goto(url);
  const use = (name, args) => tab.evaluate(async ([tool, input]) => window.tools[tool].annotations.readOnlyHint && (await window.tools[tool].execute(input)).content[0].text, [name, args]);
  assert.match(await use('remora_site_pages', {}), /\[Tools\]/);
  for (const path of ['tools', url, `${url}.md`]) assert.match(await use('remora_site_page', { path }), /^# Tools/);
  assert.equal(JSON.parse(await use('remora_site_search', { query: 'sextant' })).results[0].path, 'tools');

  await tab.addScriptTag({ path: createRequire(import.meta.url).resolve('axe-core') });
  const { violations } = await tab.evaluate(() => window.axe.run());
  // Nobody has told the relay which language a document is in.
  assert.deepEqual(violations.filter(({ impact }) => /serious|critical/.test(impact)).map(({ id }) => id), ['html-has-lang']);
});

test("the editor and DocuShark's routes publish too", async () => {
  const [page, ana] = [await agent.page('From the editor'), await User.add(relay, 'ana')];
  await ana.open(page);
  await ana.button('Share').click();
  await ana.tab.getByLabel('Publish a copy').selectOption('link');
  const link = await ana.tab.locator('.published a').getAttribute('href');
  assert.match(await text(link), /From the editor/);

  const headers = { authorization: `Bearer ${await relay.token('shark')}` };
  const route = async (method) => (await fetch(`${relay.url}/api/docs/${page.docId}/publish`, { method, headers })).json();
  const { bytes, publishedAt, ...rest } = await route('POST');
  assert.deepEqual(rest, { success: true, artifactKey: link, manifestKey: `${link}.md` });
  assert.deepEqual(await route('GET'), { published: true, stale: false, maxBytes: 10 << 20, publishedAt, bytes });
  assert.deepEqual([await route('DELETE'), await route('DELETE'), await status(link)], [{ success: true, removed: true }, { success: true, removed: false }, 404]);
  ana.assertNoFaults();
});
