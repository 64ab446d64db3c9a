// Single shapes, connectors that follow them, icons and pictures.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { launch } from './support/browser.js';
import { Canvas } from './support/canvas.js';
import { Relay, root, run } from './support/relay.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const ends = ({ x, y, x2, y2 }) => [x, y, x2, y2];

test('each kind is stored with every key that an editor needs, and reads back', async () => {
  const page = await Canvas.create(agent);
  const shapes = ['rectangle', 'ellipse', 'text', 'connector'].map((kind) => ({ kind, id: kind, x: '1.239', text: 'Hi' }));
  await page.call('add_shapes', { shapes });
  const stored = page.of(await Socket.join(relay, page.docId, token)).toJSON();

  for (const shape of Object.values(stored)) {
    for (const key of 'id type x y rotation opacity locked visible fill stroke strokeWidth provenance'.split(' ')) assert(key in shape, key);
  }
  assert.deepEqual([stored.ellipse.radiusX, stored.text.text, stored.text.fill, stored.connector.endArrow], [50, 'Hi', 'auto', true]);
  const style = { fill: '#4a90d9', stroke: '#2c5282', strokeWidth: 2 };
  assert.deepEqual(await page.shape('ellipse'), { id: 'ellipse', kind: 'ellipse', x: 1.24, y: 0, w: 100, h: 80, text: 'Hi', style });
});

test('an icon has its mode and size, an empty id takes it away, and a label may choose its own colour', async () => {
  const [page, icon] = [await Canvas.create(agent), { iconId: 'builtin:aws-aws-lambda', iconDisplayMode: 'badge', iconSize: 40 }];
  assert.equal((await page.call('add_shape', { shape: { kind: 'rectangle', id: 'a', ...icon, style: { labelColor: 'auto' } } })).fixes, undefined);
  const { iconId, iconDisplayMode, iconSize, style } = await page.shape('a');
  assert.deepEqual([{ iconId, iconDisplayMode, iconSize }, style.labelColor], [icon, 'auto']);
  await page.call('update_shape', { id: 'a', patch: { iconId: '' } });
  assert.equal((await page.shape('a')).iconId, undefined);

  const { categories, returned } = await agent.call('list_icons');
  assert.equal(returned, 50);
  for (const name of 'cloud-aws cloud-azure cloud-gcp devops databases languages frameworks'.split(' ')) assert(categories.includes(name), name);
});

test('what cannot be used is named in fixes, with its shape', async () => {
  const page = await Canvas.create(agent);
  const { fixes } = await page.call('add_shapes', {
    shapes: [
      { kind: 'rectangle', fillColor: 'red', style: { dash: 1, fill: 'url(#a)' }, iconId: 'postgres' },
      { kind: 'connector', routingMode: 'zigzag', labelPosition: 1.5, endShapeId: 'gone' },
    ],
  });

  assert.deepEqual(fixes.map(({ shape, field, action }) => `${shape} ${field} ${action}`), [
    '0 style.fill dropped_invalid',
    '0 style.dash dropped_unknown',
    '0 iconId unresolved',
    '0 fillColor dropped_unknown',
    '1 routingMode dropped_invalid',
    '1 labelPosition clamped',
    '1 endShapeId unresolved',
  ]);
  assert.match(fixes[2].reason, /nearest are builtin:postgresql/);
});

test('a bad shape refuses the whole call, and is named', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0] });
  for (const [shape, expected] of [
    [{ id: 'a' }, /shapes\[1\].*a already exists/],
    [{ kind: 'star' }, /shapes\[1\]\.kind/],
    [{ x: 'NaN' }, /shapes\[1\]\.x/],
    [{ y: '1e999' }, /shapes\[1\]\.y/],
    [{ y: 1e300 }, /shapes\[1\]: y must/],
    [{ w: -5 }, /shapes\[1\]: w must/],
  ]) {
    assert.match(await page.refusal('add_shapes', { shapes: [{ kind: 'text' }, { kind: 'ellipse', ...shape }] }), expected);
  }
  assert.match(await page.refusal('connect', { fromId: 'a', toId: 'b' }), /^ERR_SHAPE_NOT_FOUND: .*"b" was not found/);
  assert.match(await page.refusal('update_shape', { id: 'a', patch: { colour: 'red' } }), /no key colour/);
  assert.match(await page.refusal('reorder_shapes', { order: ['a', 'a'] }), /permutation/);
  assert.equal((await page.shapes()).length, 1);
});

test('a connector goes around what is in its way, follows its shapes, and goes with them', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0], wall: [200, 0], b: [400, 0], c: [0, 300] });
  const { id } = await page.call('connect', { fromId: 'a', toId: 'b', label: 'calls' });
  assert.equal((await page.shape(id)).waypoints.length, 2);
  assert.deepEqual(await page.problems(), []);

  const { changed } = await page.call('update_shape', { id: 'b', patch: { style: { fill: 'AUTO' }, y: -300, x: 0 } });
  assert.deepEqual(changed, ['x', 'y', 'style.fill']);
  assert.deepEqual(ends(await page.shape(id)), [0, -40, 0, -260]);

  await page.call('update_shape', { id, patch: { endShapeId: 'c', endAnchor: 'left' } });
  await page.call('update_shape', { id: 'c', patch: { x: 20 } });
  assert.deepEqual(ends(await page.shape(id)).slice(2), [-30, 300]);
  assert.deepEqual(await page.problems(), []);
  assert.deepEqual((await page.call('delete_shape', { id: 'c' })).deleted, ['c', id]);
});

test('connectors there and back keep off each other', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0], b: [300, 0] });
  for (const [fromId, toId] of ['ab', 'ba']) await page.call('connect', { fromId, toId, label: fromId });
  const [there, back] = await page.shapes({ kinds: ['connector'] });

  assert.notEqual(there.startAnchor, back.endAnchor);
  assert.deepEqual(await page.problems(), []);
});

test('filters combine, and a region brings connectors along', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0], b: [300, 0], c: [600, 0] });
  const { id } = await page.call('connect', { fromId: 'a', toId: 'b', label: 'Änderung' });
  const ids = async (filters) => (await page.shapes(filters)).map((it) => it.id);

  assert.deepEqual(await ids({ region: { minX: -10, minY: -10, maxX: 10, maxY: 10 } }), ['a', id]);
  assert.deepEqual([await ids({ text: 'äNDER' }), await ids({ ids: ['c', id], kinds: ['rectangle'] })], [[id], ['c']]);
  assert.deepEqual(await page.shapes({ ids: ['b'], fields: ['x'] }), [{ id: 'b', x: 300 }]);
  const { count, byKind, bounds } = await page.call('get_page', { summary: true });
  assert.deepEqual([count, byKind, bounds], [4, { connector: 1, rectangle: 3 }, { minX: -50, minY: -40, maxX: 650, maxY: 40 }]);
});

test("an editor's own shapes and keys pass through every tool", async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0] });
  const mira = await Socket.join(relay, page.docId, token);
  const own = {
    uml: { type: 'uml-class', x: 300, y: 0, width: 120, height: 90, customProperties: { rows: [1, null, { a: 0.1 }] } },
    member: { type: 'ellipse', x: 600, y: 0, radiusX: 30, radiusY: 30, preview: 'p', icons: [] },
    group: { type: 'group', x: 600, y: 0, childIds: ['member', 'group'] },
    line: { type: 'line', x: 900, y: 0, x2: 990, y2: 9, startArrow: true },
    odd: { type: 7, x: 'left', width: null, locked: true, waypoints: 3 },
  };
  for (const [id, shape] of Object.entries(own)) page.of(mira).set(id, { id, ...shape });
  page.of(mira).set('a', { ...page.of(mira).get('a'), shadow: { blur: 2 } });
  mira.ydoc.getArray(`shapeOrder:${page.pageId}`).push(['uml', 'group', 'line', 'odd', 'uml', 'stale']);
  await mira.sync();

  const order = (await page.shapes()).map(({ id }) => id);
  assert.deepEqual(order, ['a', 'uml', 'group', 'line', 'odd']);
  await page.call('reorder_shapes', { order: order.toReversed() });
  await page.call('connect', { fromId: 'uml', toId: 'member' });
  await page.call('generate_diagram', { nodes: [{ id: 'n' }], edges: [{ from: 'n', to: 'uml' }] });
  await page.call('render_page');
  await page.call('update_shape', { id: 'a', patch: { text: 'New' } });
  await mira.sync();
  for (const [id, shape] of Object.entries(own)) assert.deepEqual(page.of(mira).get(id), { id, ...shape });

  await page.call('arrange_page');
  await mira.sync();
  const still = ({ x: _x, y: _y, id: _id, provenance: _provenance, ...rest }) => rest;
  for (const [id, shape] of Object.entries(own)) assert.deepEqual(still(page.of(mira).get(id)), still(shape));
  assert.deepEqual(page.of(mira).get('a').shadow, { blur: 2 });
  assert.equal(page.of(mira).get('group').x, page.of(mira).get('member').x);
});

test('a region with no area cannot be drawn, which is said', async () => {
  const page = await Canvas.create(agent);
  const region = { minX: 0, minY: 0, maxX: 0, maxY: 0 };

  assert.match(await agent.refusal('render_page', { docId: page.docId, region }), /Invalid arguments.*at least 1 wide/);
});

test('render_page gives a PNG, and says what is wrong', async () => {
  const page = await Canvas.create(agent);
  await page.boxes({ a: [0, 0], b: [50, 20], c: [400, 0], d: [800, 0] });
  await page.call('update_shape', { id: 'c', patch: { text: 'Incomprehensibilities' } });
  await page.call('add_shape', { shape: { kind: 'connector', id: 'e', startShapeId: 'd', x2: 200 } });
  const { content } = await agent.attempt('render_page', { docId: page.docId, maxSize: 500 });
  const [{ problems, width }, png] = [JSON.parse(content[0].text), Buffer.from(content[1].data, 'base64')];

  assert.deepEqual([content[1].mimeType, png.toString('latin1', 1, 4), png.readUInt32BE(16), width], ['image/png', 'PNG', 500, 500]);
  assert.deepEqual(problems, [
    'The connector e is loose at its end.',
    'The connector e passes through c.',
    'The label of c is clipped; w 180 and h 52 would hold it.',
    'a and b overlap.',
  ]);
});

test('labels stay text in SVG and in exports, and fit their boxes in a browser', async () => {
  const page = await Canvas.create(agent);
  const labels = ['</text><script>alert(1)</script>', '"a" & ]]> \u0001b', 'Привет, wide WWW world of words', 'one\ntwo'];
  await page.call('generate_diagram', { nodes: labels.map((label, id) => ({ id, label })) });
  const { svg } = await page.call('render_page', { format: 'svg' });
  const tab = await (await launch()).newPage();
  const font = readFileSync(join(root, 'diagram/fonts/Inter-Regular.otf')).toString('base64');
  await tab.setContent(`<style>@font-face { font-family: Inter; src: url(data:font/otf;base64,${font}) }</style>${svg}`);
  const { text, scripts, strays } = await tab.evaluate(async () => {
    await document.fonts.load('14px Inter');
    const [boxes, lines] = ['rect[rx]', 'text'].map((it) => Array.from(document.querySelectorAll(it), (it) => it.getBBox()));
    const holds = (a, b) => a.x < b.x && a.y < b.y && a.x + a.width > b.x + b.width && a.y + a.height > b.y + b.height;
    const strays = lines.filter((line) => !boxes.some((box) => holds(box, line))).length;
    return { text: document.querySelector('svg').textContent, scripts: document.scripts.length, strays };
  });
  assert.equal(text.replaceAll(/\s/g, ''), labels.join('').replace('\u0001', '').replaceAll(/\s/g, ''));
  assert.deepEqual([scripts, strays], [0, 0]);

  await tab.setContent((await agent.call('export_document', { docId: page.docId, format: 'html' })).content);
  assert((await tab.evaluate(() => document.images[0].naturalWidth)) > 200);
  assert.match((await page.call('export_document')).content, /^!\[Canvas\]\(data:image\/svg\+xml;base64,/);
});

test('everyday names find the right icon first', async () => {
  for (const [query, id] of Object.entries({
    s3: 'aws-amazon-simple-storage-service',
    k8s: 'kubernetes',
    Postgres: 'postgresql',
    'API gateway': 'aws-amazon-api-gateway',
    go: 'go',
    user: 'user',
    'C#': 'c#',
  })) {
    assert.equal((await agent.call('list_icons', { query })).icons[0].id, `builtin:${id}`);
  }
  const { returned, total, truncated, categories } = await agent.call('list_icons', { category: 'arrows', limit: -3 });
  assert.deepEqual([returned, total, truncated, categories.length], [1, 6, true, 12]);
});

test('every icon draws, and the catalogue is what its script makes', async () => {
  const [page, { categories }] = [await Canvas.create(agent), await agent.call('list_icons')];
  await page.call('add_shape', { shape: { kind: 'rectangle', id: 'a', iconDisplayMode: 'icon-only' } });
  const picture = async (iconId) => {
    await page.call('update_shape', { id: 'a', patch: { iconId } });
    return (await agent.attempt('render_page', { docId: page.docId, maxSize: 48 })).content[1].data;
  };
  const blank = await picture('none');
  for (const category of categories) {
    for (const { id } of (await agent.call('list_icons', { category, limit: 200 })).icons) assert.notEqual(await picture(id), blank, id);
  }
  const { stdout } = await run('node', [join(root, 'diagram/icons/extract.js')]);
  assert(stdout === readFileSync(join(root, 'diagram/icons/icons.jsonl'), 'utf8'));
});
