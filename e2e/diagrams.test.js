// generate_diagram and arrange_page. `loadtest diagrams` scores the geometry of large graphs.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Canvas } from './support/canvas.js';
import { Relay, root } from './support/relay.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const nodes = (ids) => Array.from(ids, (id) => ({ id }));
const edges = (...pairs) => pairs.map(([from, to]) => ({ from, to }));
const graph = (name) => JSON.parse(readFileSync(join(root, `loadtest/graphs/${name}.json`), 'utf8'));
const holds = (a, b) => Math.abs(a.x - b.x) < (a.w - b.w) / 2 && Math.abs(a.y - b.y) < (a.h - b.h) / 2;

test('the same graph gives the same geometry, in each direction', async () => {
  for (const [direction, axis, sign] of [['down', 'y', 1], ['right', 'x', 1], ['up', 'y', -1], ['left', 'x', -1]]) {
    const draw = async () => {
      const page = await Canvas.create(agent);
      const made = await page.call('generate_diagram', { ...graph('web-shop'), direction });
      const [web, gateway] = [await page.shape(made.nodes.web), await page.shape(made.nodes.gw)];
      assert.equal(Math.sign(gateway[axis] - web[axis]), sign);
      assert.deepEqual([await page.problems(), made.fixes], [[], undefined]);
      return JSON.stringify(await page.shapes()).replaceAll(/(shape|diagram)-[\w-]{10}/g, '');
    };
    assert.equal(await draw(), await draw());
  }
});

test('without edges the layout is a grid, and straight connectors have no waypoints', async () => {
  const page = await Canvas.create(agent);
  assert.equal((await page.call('generate_diagram', { nodes: nodes('abcde') })).layout, 'grid');
  assert.equal(new Set((await page.shapes()).map(({ x }) => x)).size, 3);

  const made = await page.call('generate_diagram', { nodes: nodes('ab'), edges: edges('ab'), routing: 'straight' });
  const { routingMode, waypoints, startAnchor, endAnchor } = await page.shape(made.edges[0]);
  assert.deepEqual([routingMode, waypoints, startAnchor, endAnchor], [undefined, undefined, 'bottom', 'top']);
  assert.deepEqual(await page.problems(), []);
});

test('a new diagram keeps clear of the page, and its edges can reach shapes there', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ old: [0, 0], other: [0, 200] });
  const made = await page.call('generate_diagram', { nodes: nodes('ab'), edges: edges('ab', ['old', 'b']) });

  assert.equal((await page.shape(made.edges[1])).startShapeId, 'old');
  assert.deepEqual(await page.problems(), []);
});

test("a retry changes nothing, and an update keeps ids and a person's changes", async () => {
  const page = await Canvas.create(agent);
  const call = { diagramId: 'd', nodes: [{ id: 'a', label: 'API', style: { fill: 'red' } }, { id: 'b' }], edges: edges('ab') };
  const first = await page.call('generate_diagram', call);
  const mira = await Socket.join(relay, page.docId, token);
  const { a } = first.nodes;
  page.of(mira).set(a, { ...page.of(mira).get(a), x: -400, fill: 'gold', label: 'Our API', shadow: true });
  await mira.sync();
  const before = page.of(mira).toJSON();

  assert.deepEqual(await page.call('generate_diagram', call), first);
  await mira.sync();
  assert.deepEqual(page.of(mira).toJSON(), before);

  const more = await page.call('generate_diagram', { diagramId: 'd', nodes: nodes('ce'), edges: edges('ac', 'ce') });
  await mira.sync();
  const { fill, label, shadow } = page.of(mira).get(a);
  assert.deepEqual([fill, label, shadow, more.kept.length, page.of(mira).size], ['gold', 'Our API', true, 3, 7]);
  assert.deepEqual(await page.problems(), []);

  const pruned = await page.call('generate_diagram', { ...call, nodes: [{ id: 'a', label: 'Gateway', kind: 'ellipse' }, { id: 'b' }], prune: true });
  assert.deepEqual([pruned.nodes, pruned.edges, pruned.deleted.length], [first.nodes, first.edges, 4]);
  const { text, kind } = await page.shape(a);
  assert.deepEqual([text, kind, await page.problems()], ['Gateway', 'ellipse', []]);
});

test('a Mermaid flowchart keeps its shapes, groups, styles and direction, however it was saved', async () => {
  const mermaid = `flowchart LR
    u((User)) -- "signs #quot;in#quot;" --> api[API<br/>v2 &amp; up]:::hot
    subgraph back [Back end]
      api -.-> db[(Orders)] & q{{Queue}}
    end
    back <==> ops
    classDef hot fill:#f96,color:#000`;
  for (const text of [mermaid, `\uFEFF${mermaid.replaceAll('\n', '\r\n\r\n')}`, `\`\`\`mermaid\n${mermaid}\n\`\`\``]) {
    const page = await Canvas.create(agent);
    const made = await page.call('generate_diagram', { mermaid: text });
    const [u, api, db, frame, ...lines] = await Promise.all([made.nodes.u, made.nodes.api, made.nodes.db, made.groups.back, ...made.edges].map((id) => page.shape(id)));

    assert.deepEqual([u.kind, api.text, api.style.fill, db.iconId], ['ellipse', 'API\nv2 & up', '#f96', 'builtin:database']);
    assert.deepEqual([lines[0].text, lines[1].style.lineStyle, lines[3].startArrowStyle, lines[3].startShapeId], ['signs "in"', 'dashed', 'triangle', frame.id]);
    assert(u.x < api.x && holds(frame, db) && !holds(frame, u));
    assert.deepEqual([made.fixes.map((it) => it.nodeType), await page.problems()], [['hexagon'], []]);
  }
});

test('a bad graph is refused with the culprit named, and nothing is written', async () => {
  const page = await Canvas.create(agent);
  const many = (count) => Array.from({ length: count }, (_, at) => `n${at}`);
  for (const [args, expected] of [
    [{}, /at least one node/],
    [{ nodes: nodes('ab'), edges: edges('ab', 'ax') }, /edges\[1\]: "x" is not a node/],
    [{ nodes: nodes(['a', 'b', ' a ']) }, /nodes\[2\] has the id "a", a duplicate of nodes\[0\]/],
    [{ nodes: nodes([' ']) }, /nodes\[0\]\.id/],
    [{ nodes: nodes(many(501)) }, /501 nodes.* at most 500/],
    [{ nodes: nodes('a'), edges: edges(...many(1001).map(() => 'aa')) }, /1001 edges/],
    [{ nodes: [{ id: 'a', group: 'g' }], groups: [{ id: 'g', group: 'h' }, { id: 'h', group: 'g' }] }, /group [gh] is inside itself/],
    [{ nodes: [{ id: 'a', group: 'g' }], layout: 'grid' }, /grid cannot have groups/],
    [{ mermaid: 'sequenceDiagram\nA->>B: hi' }, /only flowcharts.*sequenceDiagram/],
    [{ mermaid: 'flowchart TD\nA --> B\nB --> [' }, /mermaid: .*line 3/],
    [{ mermaid: `graph TD\n${many(200).join(' & ')} --> ${many(200).join(' & ')}` }, /40000 edges/],
    [{ mermaid: `graph TD\n${many(9000).map((it) => `subgraph ${it}\n`).join('')}a\n${'end\n'.repeat(9000)}` }, /groups/],
    [{ mermaid: 'graph TD\na', nodes: nodes('a') }, /not both/],
  ]) {
    assert.match(await page.refusal('generate_diagram', args), expected);
  }
  assert.deepEqual(await page.shapes(), []);
});

test('arrange_page untangles what is there, and frames stay around their contents', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0], b: [30, 20], c: [500, 0], d: [520, 10] });
  await page.call('add_shape', { shape: { kind: 'rectangle', id: 'frame', x: 500, w: 300, h: 300 } });
  for (const [fromId, toId] of ['ac', 'bd', 'ad', 'da']) await page.call('connect', { fromId, toId, routing: 'straight', label: 'to' });
  assert.notDeepEqual(await page.problems(), []);

  assert.equal((await page.call('arrange_page', { direction: 'right' })).arranged, 4);
  const [a, , c, d, frame] = await page.shapes();
  assert.deepEqual([await page.problems(), holds(frame, a), holds(frame, c), holds(frame, d)], [[], false, true, true]);
});
