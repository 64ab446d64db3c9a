// The browser editor's prose: that it agrees with the relay, and all that a person can put in.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, test } from 'node:test';

import spec from 'commonmark-spec';
import * as Y from 'yjs';

import { Page } from './support/agent.js';
import { calls, fill } from './support/calls.js';
import { writeDesign } from './support/design.js';
import { Relay, root } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { Socket } from './support/socket.js';
import { User } from './support/user.js';
import { eventually } from './support/wait.js';

const relay = await Relay.start({ env: { RELAY_DOI_URL: await startResolver() } });
const [ana, agent, token] = [await User.add(relay, 'ana'), await relay.agent(), await relay.token('mira')];
const everyNode = readFileSync(join(root, 'document/tests/document/every_node.html'), 'utf8');
const editor = ana.tab.locator('.tiptap');
afterEach(() => ana.assertNoFaults());

async function blankPage() {
  const page = await agent.page();
  await ana.open(page);
  await ana.tab.locator('.tiptap:focus').waitFor();
  return page;
}

const shows = (read, expected) => eventually(async () => (expected instanceof RegExp ? assert.match : assert.equal)(await read(), expected), { seconds: 5 });

describe('the schema', () => {
  test('has the nodes and marks that the relay has', async () => {
    const source = readFileSync(join(root, 'document/src/prose/schema.rs'), 'utf8');
    const nodes = source.match(/pub enum Kind \{([^/]+)/)[1].match(/\w+/g).map((name) => name[0].toLowerCase() + name.slice(1));
    await blankPage();
    const own = await editor.evaluate(({ editor: { schema } }) => [schema.nodes, schema.marks].map(Object.keys));

    assert.deepEqual(new Set(own[0]), new Set([...nodes, 'doc', 'text']));
    assert.deepEqual(new Set(own[1]), new Set(JSON.parse(source.match(/MARKS: .* = (\[[^\]]+)/)[1].replace(/,\s*$/, ']'))));
  });

  test('holds every attribute of the shared fixture, through the Y.Doc and through the clipboard', async () => {
    const original = await agent.page(everyNode, 'html');
    await ana.open(original);
    const [json, html] = await editor.evaluate(({ editor: it }) => [it.getJSON(), it.getHTML()]);
    // A browser spells the colours in HTML its own way.
    const respelled = (text) => text.replaceAll(/#([\da-f]{3})\b/g, (_, digits) => `rgb(${Array.from(digits, (it) => 17 * parseInt(it, 16)).join(', ')})`);

    for (const [content, expected] of [[json, await original.html()], [html, respelled(await original.html())]]) {
      const copy = await blankPage();
      await editor.evaluate(({ editor: it }, given) => it.commands.setContent(given), content);
      await shows(() => copy.html(), expected);
    }
  });

  /** Opens each page while its writer makes one more change, and returns what anyone else then sent. */
  async function changesOnOpening(docId) {
    const [{ prosePages, pages }, witness] = [await agent.call('get_document', { docId }), await Socket.join(relay, docId, token)];
    for (const { id: pageId } of [...prosePages, ...pages]) {
      await ana.open({ docId, pageId });
      await ana.status();
    }
    await witness.sync();
    const sent = witness.updates.length;
    await ana.open({ docId, pageId: prosePages[0].id });
    await agent.call('insert_block', { docId, pageId: prosePages[0].id, position: 'start', content: 'News at https://example.org ' });
    await editor.getByText('News at').waitFor();
    await ana.status();
    await witness.sync();
    return [sent, witness.updates.length - 1, Y.decodeUpdate(witness.updates.at(-1)).ds.clients.size];
  }

  test('so opening what the tools have written changes nothing', async () => {
    const results = [];
    for (const [name, args] of calls.slice(0, -4)) {
      const isOnDocument = !/^(create_document|get_skills|resolve_doi|list_icons|list_documents|get_storage)$/.test(name);
      results.push(await agent.call(name, fill({ docId: isOnDocument ? results[0].id : undefined, ...args }, results)));
    }
    const examples = await agent.page();
    for (let at = 0; at < spec.tests.length; at += 100) {
      const steps = spec.tests.slice(at, at + 100).map(({ markdown }) => ({ tool: 'insert_block', arguments: { position: 'end', content: `Next\n\n${markdown}` } }));
      await agent.call('batch', { docId: examples.docId, steps });
    }
    const unevenWidths = '<table><tr><td colwidth="90">a</td></tr><tr><td>b</td></tr></table>';
    const others = [await agent.page(), await agent.page(everyNode + unevenWidths, 'html'), (await writeDesign(agent)).prose, examples];
    for (const docId of [results[0].id, ...others.map((page) => page.docId)]) assert.deepEqual(await changesOnOpening(docId), [0, 0, 0]);
  });
});

test('Markdown shortcuts make what the same Markdown would, and every block gets its own id', async () => {
  const page = await blankPage();
  await ana.type('# Title\n**bold** *it* `code` ~~no~~ [site](https://example.org) $x^2$ costs $5 or $6\n- one\ntwo\n\n1. first\n\n[ ] task\n\n> quote\n\n[!tip] hint\n\n```rust\nlet a;');
  const expected = '# Title\n\n**bold** *it* `code` ~~no~~ [site](https://example.org) $x^2$ costs \\$5 or \\$6\n\n- one\n- two\n\n1. first\n\n- [ ] task\n\n> quote\n\n> [!TIP]\n> hint\n\n```rust\nlet a;\n```';

  await shows(() => page.html(), await (await agent.page(expected)).html());
  assert.equal(new Set(await page.ids()).size, 9);
  await editor.locator('.hljs-keyword').waitFor();
  await editor.getByRole('checkbox').check();
  await shows(() => page.markdown(), /- \[x\] task/);
});

test('the slash menu and the toolbar make tables, formulas, links and colours', async () => {
  const page = await blankPage();
  await ana.type('/tab\na');
  await ana.press('Tab');
  await ana.type('b');
  await ana.choose('Change: Table', 'Delete the column');
  await ana.choose('Change: Table', 'Cell: Yellow');
  await shows(() => page.html(), /^<table><tr><th[^>]*><p>a<\/p><\/th><th[^>]*><p><\/p><\/th><\/tr>(<tr>.*?<\/tr>){2}<\/table>$/);
  assert.match(await page.html(), /background-color: #fff1b8/);

  await ana.tab.locator('.sheet').click({ position: { x: 640, y: 400 } });
  await ana.tab.locator('.tiptap:focus > p').waitFor();
  await ana.type('word');
  await ana.press('Shift+Home');
  await ana.button('Bold').click();
  await ana.choose('Colour', 'Highlight: Green');
  await ana.press('Control+k');
  await ana.answer({ Address: 'example.org/a' });
  await shows(() => page.html(), /<a href="https:\/\/example.org\/a"><mark style="background-color: #d3f3dc"><strong>word</);

  await ana.press('End');
  await ana.type('\n/formula\n');
  await ana.answer({ LaTeX: 'a+b' });
  await editor.locator('.katex').dblclick();
  await ana.answer({ LaTeX: 'a-b' });
  await shows(() => page.html(), /data-math-block data-latex="a-b"/);
});

test('fields and citations show what the library says now', async () => {
  const page = await blankPage();
  await ana.choose('Document', 'References');
  await ana.answer({ DOI: '10.1234/tides' }, 'Look up');
  await ana.tab.getByText('On Tides').waitFor();
  await ana.press('Escape');
  await editor.click();
  await ana.type('{{Who}} says /cit\n');
  await ana.answer({ Place: 'p. 4' });
  await ana.tab.locator('.tiptap:focus').waitFor();
  await ana.type('\n/bibl\n');
  await ana.choose('Document', 'Fields');
  await ana.answer({ Name: 'Who', Value: 'Mei' }, 'Add');
  await ana.press('Escape');

  await shows(() => editor.innerText(), /^Mei says \(Li & The Sea Board, 2020, p. 4\)\s+Li, M.*On Tides/);
  await agent.call('set_citation_style', { docId: page.docId, style: 'vancouver' });
  await agent.call('set_fields', { docId: page.docId, fields: [{ name: 'Who', value: 'Li' }] });
  await shows(() => editor.innerText(), /^Li says \[1\]/);
});

test('the outline leads to a heading far down a long page, where one can write', async () => {
  const page = await agent.page(Array.from({ length: 150 }, (_, n) => `## Part ${n}\n\n${`Sentence ${n}. `.repeat(5 + (n % 7) * 12)}\n\n- Item ${n}`).join('\n\n'));
  await ana.open(page);
  await ana.button('Part 120').click();
  await shows(async () => Math.abs((await editor.getByText('Part 120').boundingBox()).y - 150) < 40, true);
  await editor.getByText('Item 120').click();
  await ana.press('End');
  await ana.type('\nMore');
  await shows(() => page.markdown(), /- Item 120\n- More\n/);
});

test('pasted images and files are stored, and shown', async () => {
  const page = await blankPage();
  await ana.paste(['dot.svg', 'image/svg+xml', '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>']);
  await shows(() => editor.getByAltText('dot.svg').evaluate((image) => image.naturalWidth), 40);
  await ana.paste(['notes.txt', 'text/plain', 'hello']);
  const [download] = await Promise.all([ana.tab.waitForEvent('download'), editor.getByText('notes.txt').click()]);

  assert.equal(readFileSync(await download.path(), 'utf8'), 'hello');
  await ana.status();
  const { files } = await agent.call('list_files', { docId: page.docId });
  assert.deepEqual(new Set(files.map(({ fileName, inStore }) => `${fileName} ${inStore}`)), new Set(['dot.svg true', 'notes.txt true']));
});

test('the code for formulas, colouring and the canvas is fetched only when a page needs it', async () => {
  const [user, fetched] = [await User.add(relay, 'lean', { serviceWorkers: 'block' }), new Set()];
  user.tab.on('request', (request) => fetched.add(request.url().match(/assets\/(math|syntax|CanvasPage|icons)-/)?.[1] ?? 'rest'));
  const page = await agent.page('Plain');
  await user.open(page);
  await user.status();
  assert.deepEqual(fetched, new Set(['rest']));

  await page.write('$x$\n\n```js\nlet a\n```');
  await user.button('Canvas').waitFor();
  await Promise.all(['.katex', '.hljs-keyword'].map((it) => user.tab.locator(it).waitFor()));
  assert.deepEqual(fetched, new Set(['rest', 'math', 'syntax']));
});

test('script in prose, labels, names, links and an uploaded SVG never runs', async () => {
  const script = 'window.hasRun=true';
  const markup = `<img src=x onerror="${script}"><script>${script}</script>`;
  const { id: docId, prosePageId, canvasPageId } = await agent.call('create_document', { name: markup, folder: '<b onclick=1>' });
  const [prose, canvas] = [prosePageId, canvasPageId].map((id) => new Page(agent, docId, id));
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="localStorage.hasRun=1"><script>localStorage.hasRun=1</script></svg>`;
  const { blobRef } = await prose.call('add_file', { fileName: `${markup}.svg`, base64: btoa(svg), position: 'end' });
  await canvas.call('add_shape', { shape: { kind: 'rectangle', id: 'a', text: markup } });

  // Another editor can write what the tools would refuse.
  const other = await Socket.join(relay, docId, token);
  const element = (name, attributes, ...children) => {
    const made = new Y.XmlElement(name);
    Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
    return (made.insert(0, children), made);
  };
  const text = new Y.XmlText();
  text.insert(0, `Link ${markup}`, { link: { href: `java\tscript:${script}`, class: 'toast' }, textStyle: { color: 'red; position: fixed' } });
  const atoms = [['fileRef', { blobRef: `javascript:${script}`, fileName: markup }], ['fieldRef', { name: markup }], ['mathInline', { latex: `\\href{javascript:${script}}{x}` }]];
  other.prose(prosePageId).push([
    element('paragraph', {}, text, ...atoms.map((atom) => element(...atom))),
    element('bibliography', { bibHtml: `${markup}<a href="javascript:${script}">Entry</a>` }),
    element('image', { src: `javascript:${script}` }),
  ]);
  other.ydoc.getMap(`shapes:${canvasPageId}`).set('b', { id: 'b', type: 'file', y: 200, fill: `"/>${markup}`, blobRef: `javascript:${script}`, fileName: markup });
  other.announce(7, 1, { user: { name: markup, color: `red;}${markup}` } });
  await other.sync();

  // Without the policy, so that it is not all that stands in the way.
  const user = await User.add(relay, 'exposed', { bypassCSP: true });
  const isHarmless = async () => assert.deepEqual(await user.tab.evaluate(() => [window.hasRun, document.querySelectorAll('[onerror], body script, [href*="script:"], .tiptap [style*=fixed], .tiptap .toast').length]), [undefined, 0]);
  await user.open(prose);
  await user.tab.locator('.katex').waitFor();
  await user.tab.getByText('Link <img').click({ modifiers: ['Control'] });
  await isHarmless();
  await user.open(canvas);
  await user.shape('b').waitFor();
  await isHarmless();
  await user.tab.goto('/');
  await user.tab.getByRole('link', { name: markup }).waitFor();
  await isHarmless();

  const response = await ana.tab.goto('/');
  assert.match(response.headers()['content-security-policy'], /^default-src 'self'; /);
  await ana.tab.goto(`/api/blobs/${blobRef}`);
  await ana.tab.goto('/');
  assert.equal(await ana.tab.evaluate(() => localStorage.hasRun), undefined);
});
