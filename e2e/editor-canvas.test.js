// The browser editor's canvas.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { afterEach, test } from 'node:test';

import { Page } from './support/agent.js';
import { writeDesign } from './support/design.js';
import { Relay } from './support/relay.js';
import { Socket } from './support/socket.js';
import { User } from './support/user.js';
import { eventually } from './support/wait.js';

const relay = await Relay.start();
const [ana, agent, token] = [await User.add(relay, 'ana'), await relay.agent(), await relay.token('other')];
afterEach(() => ana.assertNoFaults());

async function canvasWith(shapes) {
  const { id, canvasPageId } = await agent.call('create_document');
  const page = new Page(agent, id, canvasPageId);
  if (shapes) await page.call('add_shapes', { shapes });
  return page;
}

const shapesOn = async (page) => (await page.call('get_page')).shapes;
const holds = (page, check) => eventually(async () => check(await shapesOn(page)), { seconds: 5 });
const isSound = (page) => eventually(async () => assert.deepEqual((await page.call('render_page', { format: 'svg' })).problems, []), { seconds: 5 });
const box = (id, x, y) => ({ kind: 'rectangle', id, text: id, x, y });

test('it draws what render_page draws', async () => {
  const { canvas, nodes } = await writeDesign(agent);
  const heads = ['open', 'diamond'].map((style, at) => ({ kind: 'connector', x: -400, y: 60 * at, x2: -200, y2: 0, text: 'a label that is long enough to wrap twice', startArrowStyle: style }));
  await canvas.call('add_shapes', { shapes: [
    ...heads,
    { kind: 'connector', x: -400, y: 200, x2: -200, y2: 300, routingMode: 'curved', waypoints: [{ x: -250, y: 200 }], style: { lineStyle: 'dashed', stroke: 'tomato' } },
    { kind: 'ellipse', x: -300, y: 420, w: 160, text: 'Read-through cache for orders', style: { fill: '#123' } },
    { kind: 'text', x: -300, y: 520, text: 'Two\nlines' },
    ...['badge', 'icon-only'].map((iconDisplayMode, at) => ({ ...box(`icon${at}`, -300, 620 + 120 * at), iconId: 'builtin:cloud', iconDisplayMode })),
  ] });
  await ana.open(canvas);
  await ana.shape(Object.values(nodes)[0]).locator('svg svg').waitFor();

  const { svg } = await canvas.call('render_page', { format: 'svg' });
  const [ours, theirs] = await ana.tab.evaluate((source) => {
    const keys = ['x', 'y', 'width', 'height', 'cx', 'cy', 'rx', 'ry', 'd', 'fill', 'stroke', 'stroke-width', 'stroke-dasharray', 'font-size', 'text-anchor', 'color'];
    const pen = new OffscreenCanvas(1, 1).getContext('2d');
    const respelled = (value) => (value?.startsWith('#') ? Object.assign(pen, { fillStyle: value }).fillStyle : (value ?? ''));
    const describe = (element) => {
      const kind = ['use', 'svg'].includes(element.localName) ? 'icon' : element.localName;
      return [kind, kind === 'text' ? element.textContent : '', ...keys.map((key) => respelled(element.getAttribute(key)))].join('|');
    };
    const drawn = new DOMParser().parseFromString(source, 'image/svg+xml').querySelectorAll(':root > :not(defs, defs + rect)');
    return [document.querySelectorAll('.react-flow__node > svg > g > :not(.reach)'), drawn].map((elements) => Array.from(elements, describe));
  }, svg);

  const NUMBER = /(?<![#\w.]|#\w+)-?[\d.]+(e-\d+)?|(?<=[MLQ])-?[\d.]+/g;
  const isAlike = (a, b) => a.replace(NUMBER, '') === b.replace(NUMBER, '') && a.match(NUMBER).every((number, at) => Math.abs(number - b.match(NUMBER)[at]) < 0.6);
  assert(theirs.length > 100);
  assert.deepEqual(theirs.filter((element) => !ours.some((own) => isAlike(element, own))), []);
  assert.equal(ours.length, theirs.length);
});

test('a person draws, labels, connects, restyles and resizes, and an agent reads all of it', async () => {
  const page = await canvasWith();
  await ana.open(page);
  for (const [tool, x, label] of [['Rectangle', 200, 'Web'], ['Ellipse', 600, 'Data']]) {
    await ana.button(tool).click();
    await ana.drag([x, 300], [x + 160, 380]);
    await ana.tab.locator('textarea:focus').waitFor();
    await ana.type(`${label}\n`);
  }
  await ana.button('Fill: Green').click();
  await ana.button('Choose an icon').click();
  await ana.tab.getByLabel('Find an icon').fill('postgres');
  await ana.button('PostgreSQL').click();
  await ana.dragBy(ana.tab.locator('.react-flow__resize-control.handle.bottom.right'), 60, 20);
  await ana.button('Connector').click();
  await ana.drag([280, 340], [680, 340]);

  await holds(page, ([web, data, line]) => {
    assert.deepEqual([web.kind, web.text, web.w, web.h], ['rectangle', 'Web', 160, 80]);
    assert.deepEqual([data.kind, data.text, data.w, data.h, data.style.fill], ['ellipse', 'Data', 220, 100, '#d3f3dc']);
    assert.match(data.iconId, /postgres/);
    assert.deepEqual([line.startShapeId, line.endShapeId, line.startAnchor, line.endAnchor], [web.id, data.id, 'right', 'left']);
  });
  await isSound(page);
  await ana.tab.mouse.click(280, 315);
  await ana.press('Delete');
  await holds(page, (shapes) => assert.deepEqual(shapes.map(({ text }) => text), ['Data']));
});

test('connectors go round what is in their way after a drag, and one undo takes both back', async () => {
  const page = await canvasWith([box('a', 0, 0), box('b', 600, 0), box('wall', 300, 250)]);
  await page.call('connect', { fromId: 'a', toId: 'b' });
  const before = await shapesOn(page);
  await ana.open(page);
  await ana.shape('a').waitFor();
  await ana.tab.locator('.react-flow').click({ position: { x: 20, y: 20 } });
  await ana.shape('a').click();
  await ana.shape('b').click({ modifiers: ['Shift'] });
  const [[x, y], [, wall]] = [await ana.centreOf(ana.shape('a')), await ana.centreOf(ana.shape('wall'))];
  await ana.drag([x, y], [x, wall], 40);

  await holds(page, ([a, b, , line]) => assert(a.y > 200 && a.y === b.y && line.waypoints.length > 0));
  await isSound(page);
  await page.call('update_shape', { id: 'wall', patch: { text: 'theirs' } });
  await ana.shape('wall').getByText('theirs').waitFor();
  await ana.press('Control+z');
  await holds(page, (shapes) => assert.deepEqual(shapes, before.with(2, { ...before[2], text: 'theirs' })));
});

test('arranging, selecting all and deleting leave shapes from other editors as they are', async () => {
  const page = await canvasWith([box('a', 0, 0), box('b', 20, 10)]);
  const other = await Socket.join(relay, page.docId, token);
  const [shapes, foreign] = [other.ydoc.getMap(`shapes:${page.pageId}`), { id: 'uml', type: 'uml-class', x: 400, y: 0, width: 120, height: 60, label: 'Order', stroke: '#000', customProperties: { a: [1] } }];
  shapes.set('uml', foreign);
  shapes.set('b', { ...shapes.get('b'), preview: { kept: true } });
  await other.sync();
  await ana.open(page);
  await ana.shape('uml').getByText('Order').waitFor();

  await ana.dragBy(ana.shape('uml'), 50, 50);
  await ana.choose('Arrange', 'In a grid');
  await isSound(page);
  await other.sync();
  assert.deepEqual(shapes.get('b').preview, { kept: true });
  await ana.press('Control+a');
  await ana.press('Delete');
  await eventually(() => assert.deepEqual(shapes.toJSON(), { uml: foreign }));
});

test('the keyboard alone adds, moves and labels a shape, and the page is exported', async () => {
  const page = await canvasWith();
  await ana.open(page);
  await ana.button('Rectangle').press('Enter');
  await ana.tab.locator('textarea:focus').waitFor();
  await ana.type('Key\n');
  await ana.status();
  const [{ x }] = await shapesOn(page);
  await ana.press('ArrowRight');
  await ana.press('Enter');
  await ana.type('Board\n');
  await holds(page, ([shape]) => assert(shape.x > x && shape.text === 'Board'));

  for (const [item, start] of [['As SVG', /^<svg[^]*Board/], ['As PNG', /^.PNG/]]) {
    const [download] = await Promise.all([ana.tab.waitForEvent('download'), ana.choose('Export', item)]);
    assert.match(readFileSync(await download.path(), 'latin1'), start);
  }
});
