// Every tool does the same on a closed document as on one that is open, and the editor sees it.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { operationOf } from './support/agent.js';
import { calls, comparable, fill } from './support/calls.js';
import { Relay, root, run } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start({ env: { RELAY_DOI_URL: await startResolver() } });
const agent = await relay.agent();
const { tools } = await agent.listTools();

const contentOf = ({ ydoc }, pageId) => {
  const maps = ['metadata', 'prosePages', 'canvasPages', 'fields', 'references'].map((name) => ydoc.getMap(name).toJSON());
  const shapes = Object.keys(maps[2]).map((id) => [ydoc.getMap(`shapes:${id}`), ydoc.getArray(`shapeOrder:${id}`)]);
  const orders = ['prosePageOrder', 'canvasPageOrder'].map((name) => ydoc.getArray(name));
  return JSON.parse(JSON.stringify([maps, shapes, orders, ydoc.getXmlFragment(`prose:${pageId}`)]));
};

/** Makes every call on a relay of its own, and returns the results without their random parts. */
async function play(hasEditor) {
  const own = await Relay.start({ env: { RELAY_DOI_URL: relay.env.RELAY_DOI_URL, RELAY_UNLOAD_AFTER_SECS: '0' } });
  const [caller, token, results] = [await own.agent(), await own.token('mira'), []];
  let editor;
  for (const [name, args] of calls) {
    const { inputSchema, annotations } = tools.find((tool) => operationOf(tool) === name);
    const docId = inputSchema.properties.docId && results[0].id;
    const before = editor && contentOf(editor, results[0].prosePageId);
    results.push(await caller.call(name, fill({ docId, ...args }, results)));
    if (!hasEditor || name === 'delete_document') continue;

    // The heartbeat's echo follows whatever the call broadcast, and asks for nothing.
    editor ??= await Socket.join(own, results[0].id, token, { dialect: 'DocuShark' });
    await editor.heartbeat();
    const fresh = await Socket.join(own, results[0].id, token);
    const [seen, stored] = [editor, fresh].map((socket) => contentOf(socket, results[0].prosePageId));
    await fresh.close();
    assert.deepEqual(seen, stored, name);
    if (annotations.readOnlyHint || args?.suggest || /^(move|share|transfer)_document|comment|suggestion|version|publish/.test(name)) assert.deepEqual(seen, before, name);
    else assert.notDeepEqual(seen, before, name);
  }
  return results.map(comparable);
}

test('every tool gives equal results with and without an editor, who sees each change at once', async () => {
  assert.deepEqual(new Set(calls.map(([name]) => name)), new Set(tools.map(operationOf)));
  assert.deepEqual(await play(true), await play(false));
});

test('every example in the skills runs, and needs no fix', async () => {
  const { skills, contentContract } = await agent.call('get_skills');
  const recipes = await Promise.all(skills.map(({ skill }) => agent.call('get_skills', { skill })));
  for (const text of [contentContract, ...recipes.map(({ content }) => content)]) {
    const [examples, results] = [[...text.matchAll(/^```json (\w+)\n([^]+?)\n```$/gm)], []];
    assert.equal(examples.length * 2, text.match(/^```/gm).length);
    for (const [, name, args] of examples) {
      results.push(await agent.call(name, fill(JSON.parse(args), [...results, { id: results[0]?.id }])));
      assert.doesNotMatch(JSON.stringify(results.at(-1)), /"fixes"/);
    }
  }
  assert.match(await agent.refusal('get_skills', { skill: 'juggling' }), /^ERR_SKILL_NOT_FOUND: .*edit-tables/);
});

test('docs/tools.md is what `relay tools` prints', async () => {
  assert.equal(readFileSync(join(root, 'docs/tools.md'), 'utf8'), (await relay.command('tools')).stdout);
});

test('docs/errors.md explains every error code', () => {
  const [codes] = readFileSync(join(root, 'protocol/src/refusal.rs'), 'utf8').match(/(?<=pub enum Code \{)[^}]+/);
  const manual = readFileSync(join(root, 'docs/errors.md'), 'utf8').replaceAll('_', '');
  const missing = codes.match(/\w+(?=,)/g).filter((code) => !manual.includes(`\`${code.toUpperCase()}\``));
  assert.deepEqual(missing, ['InvalidArguments']);
});

test('the smoke script calls every tool', async () => {
  const env = { MCP_URL: relay.mcpUrl, MCP_TOKEN: relay.staticToken, DOI: '10.1234/tides' };
  const { code, stdout, stderr } = await run(join(root, 'scripts/mcp-smoke.sh'), [], { env });

  assert.equal(code, 0, stderr);
  assert.match(stdout, new RegExp(`All ${tools.length} tools work`));
});
