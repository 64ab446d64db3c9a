// Markdown folders: import, export and sync, with git.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { Agent, Page } from './support/agent.js';
import { localDocument } from './support/docushark.js';
import { Relay, atExit, binary, root, run, temporaryDirectory } from './support/relay.js';
import { Socket } from './support/socket.js';
import { User } from './support/user.js';
import { App, Visitor } from './support/visitor.js';
import { until } from './support/wait.js';

const relay = await Relay.start({ env: { RELAY_MCP_EXPOSE: 'public' } });
const token = await relay.token('bot');
const agent = await relay.agent(token);
const cwd = temporaryDirectory();
await run(binary('relay'), ['link', '--url', relay.url, '--token', await relay.token('sync')], { cwd });
let count = 0;

/** A directory, and a folder of the workspace for it alone. */
class Tree {
  constructor(files = {}) {
    Object.assign(this, { directory: temporaryDirectory(), folder: `tree${++count}` });
    Object.entries(files).forEach(([path, content]) => this.write(path, content));
  }

  path = (path) => join(this.directory, path);
  read = (path) => readFileSync(this.path(path), 'utf8');
  files = () => readdirSync(this.directory, { recursive: true }).filter((it) => !it.startsWith('.') && statSync(this.path(it)).isFile()).toSorted();
  args = (...words) => [...words, this.directory, '--folder', this.folder];
  attempt = (...words) => run(binary('relay'), this.args(...words), { cwd });
  documents = async () => (await agent.call('list_documents', { folder: this.folder })).documents;

  write(path, content) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(this.path(path), content);
  }

  async run(...words) {
    const { code, stdout, stderr } = await this.attempt(...words);
    assert.equal(code, 0, stderr);
    return stdout + stderr;
  }

  async git(...args) {
    const { code, stdout, stderr } = await run('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.org', ...args], { cwd: this.directory });
    assert.equal(code, 0, stderr);
    return stdout;
  }

  async commitAll() {
    for (const args of [['init', '-q'], ['add', '.'], ['commit', '-qm', 'Start']]) await this.git(...args);
  }

  async page(fileName) {
    const { id } = (await this.documents()).find((it) => it.fileName === fileName);
    return new Page(agent, id, (await agent.call('get_document', { docId: id })).prosePages[0].id);
  }
}

const replace = (page, find, text) => page.call('edit_text', { edits: [{ find, replace: text }] });
const GUIDE = `---
title: "Setup: a guide"
tags: [howto, sea]
status: draft # for now
nested:
  deep: 1
---

Go [home](../README.md#welcome), or see ![the map](<../img/a map.svg>).

\`\`\`mermaid
graph LR
  %% who calls whom
  web[Web "shop"] --> db[(Data)]
\`\`\`

The end.
`.replace('Web "shop"', '"Web #quot;shop#quot;"');
const SITE = { 'README.md': '# Welcome\n\nRead [the guide](guides/setup.md).\n', 'guides/setup.md': GUIDE, 'img/a map.svg': '<svg xmlns="http://www.w3.org/2000/svg"/>' };

test('an import makes folders, fields, tags, files, links and canvas pages, and an export gives them back', async () => {
  const tree = new Tree(SITE);
  assert.match(await tree.run('import', 'markdown'), /^Imported 2 files/);
  const [home, guide] = [await tree.page('README.md'), await tree.page('setup.md')];
  const { name, folder, tags, fields, pages } = await agent.call('get_document', { docId: guide.docId });
  assert.deepEqual([name, folder, tags, fields, pages.map((it) => it.shapeCount)], ['Setup: a guide', `${tree.folder}/guides`, ['howto', 'sea'], [{ name: 'status', value: 'draft' }], [3]]);
  assert.match(await guide.markdown(), new RegExp(`\\(/d/${home.docId}#welcome\\)[^]*\\(blob://\\w{64}\\)[^]*\\[Diagram 1\\]`));
  assert.deepEqual((await agent.call('check_links', { folder: tree.folder })).broken, []);
  assert.match(await tree.run('import', 'markdown'), /^Imported 0 files. 2 had/);
  assert.deepEqual(readdirSync(tree.directory), ['README.md', 'guides', 'img']);

  await agent.call('add_prose_page', { docId: home.docId, name: 'Notes', content: 'More' });
  const copy = Object.assign(new Tree(), { folder: tree.folder });
  await copy.run('export');
  assert.equal(copy.read('README.md'), `${SITE['README.md']}\n<!-- page: Notes -->\n\nMore\n`);
  assert.match(copy.read('guides/setup.md'), /^---\ntitle: "Setup: a guide"\ntags: \[howto, sea\]\nstatus: draft\n---\n[^]*\(\.\.\/README.md#welcome\)[^]*\(assets\/\w+\.svg\)[^]*%% who calls whom[^]*The end/);
  assert.match((await copy.attempt('export')).stderr, /is not empty/);
  copy.folder += 'again';
  await copy.run('import', 'markdown');
  assert.deepEqual((await copy.documents()).map((it) => [it.name, it.prosePageCount]).toSorted(), [['Setup: a guide', 1], ['Welcome', 2]]);
});

test('files as people save them import like clean ones, and one that is not UTF-8 is named and skipped', async () => {
  const clean = '---\ntags: a, b\n---\n# Title\n\n- One\n- [Two](Caf%C3%A9%20menu.MD)\n';
  const forms = { 'a.md': clean, 'b.markdown': clean.replaceAll('\n', '\r\n'), 'Cafe\u0301 menu.MD': `\ufeff${clean.replace('tags', 'Tags')}\n\n` };
  const tree = new Tree({ ...forms, 'latin.md': Buffer.from('caf\xe9', 'latin1'), 'wide.md': Buffer.from('\ufeff# Wide', 'utf16le'), 'mac.md': clean.replaceAll('\n', '\r') });
  const { code, stderr } = await tree.attempt('sync');
  assert.match(stderr, /mac.md: its lines end in CR alone/);
  assert.deepEqual([code, stderr.match(/^\w+\.md(?=: it is not UTF-8)/gm).toSorted()], [1, ['latin.md', 'wide.md']]);
  const pages = await Promise.all(Object.keys(forms).map((it) => tree.page(it)));
  for (const page of pages) assert.equal(await page.markdown(), `# Title\n\n- One\n- [Two](/d/${pages[2].docId})`);
  assert.deepEqual((await tree.documents()).map(({ name, tags }) => [name, ...tags]), Array(3).fill(['Title', 'a', 'b']));

  for (const page of pages) await page.call('insert_block', { position: 'end', content: 'Last' });
  await tree.attempt('sync');
  assert.equal(tree.read('b.markdown'), `${clean}\nLast\n`.replaceAll('\n', '\r\n'));
  assert.equal(tree.read('Cafe\u0301 menu.MD'), `\ufeff${clean.replace('tags', 'Tags')}\nLast\n\n\n`);
});

test('front matter with signs of YAML in its values is read as it is meant, and comes back', async () => {
  const tree = new Tree({ 'a.md': '---\ntitle: "R&D *now*"\nblock: |\n  One\nquoted: "Two\\n"\n---\nText\n' });
  await tree.run('sync');
  const { name, fields } = await agent.call('get_document', { docId: (await tree.page('a.md')).docId });

  assert.deepEqual([name, ...fields.map((it) => it.value)], ['R&D *now*', 'One', 'Two\n']);
  assert.match(await tree.run('sync'), /wrote 0 files/);
});

test("in someone else's documentation, sync rewrites nothing, and one changed word is one changed line", async () => {
  const tree = new Tree();
  cpSync(join(root, 'e2e/node_modules/undici/docs'), tree.directory, { recursive: true });
  await tree.commitAll();
  for (const _ of [0, 1]) assert.match(await tree.run('sync'), /wrote 0 files/);

  let edited = 0;
  for (const { id: docId } of await tree.documents()) {
    const words = (await agent.call('get_prose', { docId })).pages[0].content.replaceAll(/<[^>]*>/g, ' ').match(/(?<= )[a-z]{6,}(?= )/g) ?? [];
    for (const find of words.slice(words.length >> 1)) {
      if (!(await agent.attempt('edit_text', { docId, edits: [{ find, replace: 'swapped' }] })).isError && ++edited) break;
    }
  }
  await tree.run('sync');
  assert(edited > 30);
  assert.deepEqual((await tree.git('diff', '--numstat', 'HEAD~')).match(/^\d+\t\d+/gm), Array(edited).fill('1\t1'));
  assert.equal(await tree.git('log', '-1', '--format=%an <%ae> %cn'), 'bot <bot@agent> Remora\n');
});

test("the writers' wrapping, bullets, comments and link definitions stay through larger changes", async () => {
  const text = 'Title\n=====\n\n<!-- keep -->\n\n*   First item,\n    wrapped\n*   Second\n*   Third\n\nSome __bold__ and a [link][x]\nover two lines.\n\n| a   | b   |\n|-----|-----|\n| one | two |\n\nGone.\n\n[x]: https://example.org\n';
  const tree = new Tree({ 'a.md': text });
  await tree.run('sync');
  const page = await tree.page('a.md');
  await page.write((await page.markdown()).replace('Title', 'Heading').replace('- Second\n', '').replace('- Third', '- Third\n- Fourth').replace('two lines', 'two short lines').replace('one', 'uno').replace('\n\nGone.', ''));
  await agent.call('set_fields', { docId: page.docId, fields: [{ name: 'due', value: 'yes: soon' }] });
  await tree.run('sync');
  const body = text.replace('Title', 'Heading').replace('*   Second\n', '').replace('Third', 'Third\n*   Fourth').replace('two lines', 'two short lines').replace('one', 'uno').replace('\n\nGone.', '');
  assert.equal(tree.read('a.md'), `---\ndue: "yes: soon"\n---\n\n${body}`);
});

test('a diagram is redrawn from its file, and goes back as Mermaid once the canvas changes', async () => {
  const tree = new Tree(SITE);
  await tree.run('sync');
  const { docId } = await tree.page('setup.md');
  const labels = async () => (await agent.call('get_page', { docId })).shapes.filter(({ kind }) => kind !== 'connector');
  tree.write('guides/setup.md', GUIDE.replace('(Data)]', '(Data)] --> log'));
  await tree.run('sync');
  assert.deepEqual((await labels()).map((it) => it.text).toSorted(), ['Data', 'Web "shop"', 'log']);
  await agent.call('update_shape', { docId, id: (await labels()).find((it) => it.text === 'log').id, patch: { text: 'Audit <#1>' } });
  await tree.run('sync');
  assert.match(tree.read('guides/setup.md'), /status: draft # for now\nnested:[^]*```mermaid\nflowchart LR[^]*log\["Audit [^]*```\n\nThe end/);
  tree.write('guides/setup.md', tree.read('guides/setup.md').replace('"Data"', '"Store"'));
  await tree.run('sync');
  assert.deepEqual((await labels()).map((it) => it.text).toSorted(), ['Audit <#1>', 'Store', 'Web "shop"']);
});

test('commits name the agent, the person, or the person and their app, and take nothing else along', async () => {
  const tree = new Tree({ 'a.md': 'Alpha\n', 'b.md': 'Beta\n', 'c.md': 'Gamma\n\nDelta\n', 'code.txt': 'old' });
  await tree.commitAll();
  await tree.run('sync');
  const [a, b, c] = await Promise.all(['a.md', 'b.md', 'c.md'].map((it) => tree.page(it)));
  const app = await relay.agent((await (await App.register(relay)).connect(await Visitor.add(relay, 'mei@example.org', '--role', 'owner'))).access_token);
  await (await Socket.join(relay, a.docId, await relay.token('ana'))).type(a.pageId, 'Alpha', '!');
  await replace(b.as(app), 'Beta', 'Better');
  await replace(c, 'Gamma', 'Gimel');
  tree.write('c.md', 'Gamma\n\nDaleth\n');
  tree.write('code.txt', 'new');
  await tree.git('add', 'code.txt');
  await tree.run('sync');
  const log = (file) => tree.git('log', '--format=%ae %s %(trailers:key=Via,keyonly,separator=)', '--', file).then((it) => it.split('\n').slice(0, -2).map((line) => line.trim()));
  assert.deepEqual([await log('a.md'), await log('b.md')], [['ana@remora.invalid Update a.md'], ['mei@example.org Update b.md Via']]);
  assert.match((await log('c.md')).join(), /^bot@agent Update c.md,\S+ Edit c.md$/);
  assert.deepEqual([tree.read('c.md'), await tree.git('status', '--short')], ['Gimel\n\nDaleth\n', 'M  code.txt\n']);
});

test('edits on disk and in the browser at once are both kept, and a conflict loses neither', async () => {
  const tree = new Tree({ 'a.md': 'We ship on Monday,\nwith care.\n\nEnd.\n' });
  const watcher = spawn(binary('relay'), [...tree.args('sync'), '--watch'], { cwd });
  atExit(() => watcher.kill());
  const [page, ana] = [await until(() => tree.page('a.md')), await User.add(relay, 'ana', {})];
  await ana.open(page);
  await ana.clickAfter('care');
  tree.write('a.md', tree.read('a.md').replace('Monday', 'Friday'));
  await ana.tab.keyboard.type(' and speed', { delay: 150 });
  await until(async () => tree.read('a.md') === 'We ship on Friday,\nwith care and speed.\n\nEnd.\n' && /Friday.*speed/.test((await ana.lines())[0]));
  assert.match((await tree.attempt('sync')).stderr, /Another process is syncing/);
  await once(watcher.kill() && watcher, 'exit');

  await replace(page, 'Friday', 'Sunday');
  tree.write('a.md', tree.read('a.md').replace('Friday', 'Tuesday').replace('End', 'Fin'));
  assert.match(await tree.run('sync'), /disagree/);
  const [copy] = tree.files();
  assert.deepEqual([tree.read('a.md'), /Tuesday/.test(tree.read(copy))], ['We ship on Sunday,\nwith care and speed.\n\nFin.\n', true]);
  await tree.run('sync');
  assert.equal((await tree.documents()).length, 1);
});

test('killing sync at any moment loses nothing and doubles nothing', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const tree = new Tree(Object.fromEntries(names.map((it, at) => [`${it}.md`, `Disk.\n\n[next](${names[(at + 1) % 6]}.md)\n\nRelay.\n`])));
  const interrupt = async (after) => {
    const child = spawn(binary('relay'), tree.args('sync'), { cwd });
    await Promise.all([once(child, 'exit'), sleep(after).then(() => child.kill('SIGKILL'))]);
  };
  const began = Date.now();
  await new Tree({ 'x.md': 'x' }).run('sync');
  const span = 2 * (Date.now() - began);
  for (let round = 0; round < 10; round++) await interrupt((span * round) / 10);
  await tree.run('sync');
  const [pages, rounds] = [await Promise.all(names.map((it) => tree.page(`${it}.md`))), Array.from({ length: 24 }, (_, at) => at)];
  for (const round of rounds) {
    for (const name of names) tree.write(`${name}.md`, `Disk ${round}.\n\n${tree.read(`${name}.md`)}`);
    await Promise.all(pages.map((page) => page.call('insert_block', { position: 'end', content: `Relay ${round}.` })));
    await interrupt((span * ((round * 7) % 24)) / 16);
  }
  await tree.run('sync');
  const expected = ['Disk.', 'Relay.', ...rounds.flatMap((it) => [`Disk ${it}.`, `Relay ${it}.`])].toSorted();
  for (const [at, page] of pages.entries()) {
    for (const text of [await page.markdown(), tree.read(`${names[at]}.md`)]) assert.deepEqual(text.match(/^(Disk|Relay).*/gm).toSorted(), expected);
  }
  assert.deepEqual([tree.files().length, (await tree.documents()).length, (await agent.call('check_links', { folder: tree.folder })).broken], [6, 6, []]);
});

test('moves and deletions cross over, links follow, and no document is ever deleted by a file', async () => {
  const tree = new Tree({ ...SITE, 'spare.md': 'Spare\n', 'doomed.md': 'Doomed\n' });
  await tree.run('sync');
  const [guide, spare, doomed] = await Promise.all(['setup.md', 'spare.md', 'doomed.md'].map((it) => tree.page(it)));
  await agent.call('move_document', { docId: guide.docId, folder: `${tree.folder}/deep/down` });
  await agent.call('delete_document', { docId: doomed.docId });
  await agent.call('create_document', { name: 'New one', folder: tree.folder, content: 'Fresh' });
  rmSync(tree.path('spare.md'));
  await tree.run('sync');
  assert.deepEqual(tree.files(), ['New one.md', 'README.md', 'deep/down/setup.md', 'img/a map.svg']);
  assert.match(tree.read('README.md'), /\(deep\/down\/setup.md\)/);
  assert.match(tree.read('deep/down/setup.md'), /\(\.\.\/\.\.\/README.md#welcome\).*\.\.\/\.\.\/img/);
  assert.equal((await agent.call('get_document', { docId: spare.docId })).folder, `${tree.folder}/.trash`);

  tree.write('spare.md', 'Spare again\n');
  renameSync(tree.path('deep/down/setup.md'), tree.path('start.md'));
  await tree.run('sync');
  assert.deepEqual([(await tree.page('start.md')).docId, await spare.markdown()], [guide.docId, 'Spare again']);
  assert.match(tree.read('README.md') + tree.read('start.md'), /\(start.md\)[^]*\(README.md#welcome\)/);

  const [before, files] = [(await tree.documents()).map(({ id, folder }) => [id, folder]).toSorted(), tree.files().filter((it) => it.endsWith('.md'))];
  for (const empty of [() => tree.files().forEach((it) => rmSync(tree.path(it))), () => rmSync(tree.directory, { recursive: true }), () => rmSync(tree.path('.remora'), { recursive: true })]) {
    empty();
    await tree.run('sync');
    assert.deepEqual([(await tree.documents()).map(({ id, folder }) => [id, folder]).toSorted(), tree.files().filter((it) => it.endsWith('.md'))], [before, files]);
  }
});

test('no name or symbolic link makes sync read or write outside its folder', async () => {
  const outside = new Tree({ 'secret.md': 'Secret', 'secret.png': 'Secret', 'inner/a.md': 'A ![x](../secret.png) ![y](linked.png) ![z](.hidden/z.png)\n', 'inner/.hidden/z.png': 'Secret' });
  const tree = Object.assign(new Tree(), { directory: outside.path('inner') });
  for (const [name, target] of [['linked.md', '../secret.md'], ['linked.png', '../secret.png'], ['way', '..']]) symlinkSync(target, tree.path(name));
  for (const [name, folder] of [['../../up', ''], ['/etc/cron', ''], ['..', ''], ['config', '.git'], ['linked', ''], ['through', 'way'], ['x'.repeat(900), ''], ['a', '']]) {
    await agent.call('create_document', { name, folder: `${tree.folder}/${folder}`, content: 'Written' });
  }
  const { stderr } = await tree.attempt('sync');
  assert.match(stderr, /(?=[^]*linked.md is a symbolic link)[^]*way is a symbolic link/);
  assert.deepEqual([readdirSync(outside.directory), outside.read('secret.md'), existsSync(tree.path('.git'))], [['inner', 'secret.md', 'secret.png'], 'Secret', false]);
  assert.deepEqual([existsSync(tree.path('-..-up.md')), (await agent.call('search', { query: 'secret', folder: tree.folder })).results], [true, []]);
});

test('relay mcp --serve gives an agent a folder, with no other set-up', async () => {
  const tree = new Tree({ 'notes.md': '* Buy milk\n' });
  const local = await Agent.start(binary('relay'), ['--serve', tree.directory], { cwd: temporaryDirectory(), stderr: 'ignore' });
  atExit(() => local.close());
  const [{ id: docId }] = (await local.call('search', { query: 'milk' })).results;
  await local.call('edit_text', { docId, edits: [{ find: 'milk', replace: 'bread' }] });
  await until(() => tree.read('notes.md') === '* Buy bread\n');
  tree.write('more.md', 'Butter');
  await until(async () => (await local.call('search', { query: 'butter' })).results.length === 1);
});

test('local documents are listed and read, and a write to one is refused', async () => {
  const json = { ...localDocument('local-1'), name: 'On my disk' };
  const tree = new Tree({ 'one.JSON': `\ufeff${JSON.stringify(json)}`, 'broken.json': '{' });
  const own = await Relay.start({ env: { RELAY_MCP_LOCAL_DOCUMENTS: tree.directory } });
  const [reader, docId] = [await own.agent(), 'local-1'];
  const { documents, localAccessEnabled } = await reader.call('list_documents');
  assert.deepEqual([documents.map((it) => [it.id, it.name, it.source]), localAccessEnabled], [[[docId, 'On my disk', 'local']], true]);
  for (const tool of ['get_document', 'get_prose', 'get_page', 'list_files']) assert.equal((await reader.call(tool, { docId })).source, 'local');
  for (const [tool, args] of [['set_prose', { content: 'x' }], ['delete_document'], ['add_comment', { text: 'x' }], ['move_document', { folder: 'x' }], ['add_file', { fileName: 'a', base64: 'YQ==' }]]) {
    assert.match(await reader.refusal(tool, { docId, ...args }), /^ERR_LOCAL_READ_ONLY/);
  }
  tree.write('one.JSON', JSON.stringify({ ...json, name: 'Changed' }));
  assert.equal((await reader.call('get_document', { docId })).name, 'Changed');
  assert.match(await (await own.agent(await own.token('member', '--role', 'member'))).refusal('get_document', { docId }), /^ERR_UNKNOWN_DOC/);
});
