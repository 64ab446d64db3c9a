// Each limit on an operation's arguments admits its last value, and refuses the next by name.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Relay } from './support/relay.js';

const relay = await Relay.start({ launcher: ['prlimit', `--data=${4 * 2 ** 30}`] });
const agent = await relay.agent();

const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const letters = (count) => 'x'.repeat(count);
const node = (at) => ({ id: `n${at}` });

for (const [what, limit, tool, argumentsOf] of [
  ['characters of a name', 1000, 'rename_document', (n) => ({ name: '漢'.repeat(n) })],
  ["characters of a page's name", 1000, 'add_prose_page', (n) => ({ name: '漢'.repeat(n) })],
  ['bytes of a folder', 1024, 'move_document', (n) => ({ folder: letters(n) })],
  ['tags', 100, 'set_tags', (n) => ({ tags: list(n, (at) => `t${at}`) })],
  ['characters of a tag', 100, 'set_tags', (n) => ({ tags: [letters(n)] })],
  ['bytes of content', 2 ** 20, 'set_prose', (n) => ({ content: letters(n) })],
  ['edits', 200, 'edit_text', (n) => ({ edits: list(n, (at) => ({ find: `w${at}.`, replace: 'v' })) })],
  ['steps', 100, 'batch', (n) => ({ steps: list(n, (at) => ({ tool: 'rename_document', arguments: { name: `N${at}` } })) })],
  ['nodes', 500, 'generate_diagram', (n) => ({ nodes: list(n, node) })],
  ['edges', 1000, 'generate_diagram', (n) => ({ nodes: list(500, node), edges: list(n, (at) => ({ from: `n${at % 498}`, to: `n${(at % 498) + 1 + (at & 1)}` })) })],
  ['groups', 100, 'generate_diagram', (n) => ({ nodes: list(n, (at) => ({ ...node(at), group: `g${at}` })) })],
  ['shapes', 5000, 'add_shapes', (n) => ({ shapes: list(n, (at) => ({ kind: 'rectangle', x: at * 200 })) })],
  ['units from the origin', 10_000_000, 'add_shape', (n) => ({ shape: { kind: 'rectangle', x: n } })],
  ['bytes of a label', 20_000, 'add_shape', (n) => ({ shape: { kind: 'rectangle', text: letters(n) } })],
  ['waypoints', 1000, 'add_shape', (n) => ({ shape: { kind: 'connector', waypoints: list(n, (x) => ({ x, y: 0 })) } })],
  ['bytes of Mermaid', 200_000, 'generate_diagram', (n) => ({ mermaid: 'graph TD\na --> b\n%% '.padEnd(n, 'x') })],
  ['characters of a search', 500, 'search', (n) => ({ query: 'a '.repeat(n).slice(1, n) + 'b', docId: undefined })],
  ['conditions', 20, 'query_documents', (n) => ({ query: list(n, (at) => `tag: t${at}`).join('\n'), docId: undefined })],
  ['characters of a comment', 10_000, 'add_comment', (n) => ({ quote: 'w0.', text: '漢'.repeat(n) })],
]) {
  test(`${limit} ${what}`, async () => {
    const { docId } = await agent.page(list(201, (at) => `w${at}.`).join(' '));
    const before = await agent.call('get_document', { docId });

    const refusal = await agent.refusal(tool, { docId, ...argumentsOf(limit + 1) });
    assert.match(refusal.replaceAll(',', ''), new RegExp(`\\b${limit}\\b`));
    assert.deepEqual(await agent.call('get_document', { docId }), before);
    await agent.call(tool, { docId, ...argumentsOf(limit) });
  });
}
