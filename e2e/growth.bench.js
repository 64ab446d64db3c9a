// How the relay's CPU time and peak memory grow with ten times the input: REMORA_BIN_DIR=$PWD/target/release node e2e/growth.bench.js

import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { INTERFACES } from './support/interfaces.js';
import { Relay } from './support/relay.js';
import { Socket, paragraph } from './support/socket.js';

const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const text = (length, item) => list(length, item).join('');

/** Writes a page, rewrites it, and reads it in every way. */
const prose = (make, library) => async (call, n) => {
  const { id: docId, prosePageId: pageId } = await call('create_document');
  await library?.(call, docId, n);
  await call('set_prose', { docId, content: make(n, 'word') });
  await call('get_prose', { docId, pageId, format: 'markdown' });
  await call('set_prose', { docId, content: make(n, 'other') });
  for (const name of ['get_prose', 'get_outline', 'get_diff', 'check_links', 'publish_document']) await call(name, { docId });
  await call('export_document', { docId, format: 'html' });
  await call('search', { query: 'other' });
};

const drawing = (shape) => async (call, n) => {
  const { id: docId } = await call('create_document');
  await call('add_shapes', { docId, shapes: list(n, (at) => ({ id: `s${at}`, ...shape(at) })) });
  await call('update_shape', { docId, id: 's0', patch: { y: -300 } });
  for (const name of ['get_page', 'render_page', 'get_diff', 'export_document']) await call(name, { docId });
  await call('delete_shape', { docId, id: 's0' });
};

const box = (at) => ({ kind: 'rectangle', text: `Step ${at}`, x: (at % 40) * 200, y: Math.floor(at / 40) * 160 });

/** Each edit is an update of its own. Then its history is read, and it is opened again. */
const editing = (edit) => async (call, n, relay) => {
  const { id: docId, prosePageId, canvasPageId } = await call('create_document', { content: 'Start' });
  const socket = await Socket.join(relay, docId, await relay.token('mira'));
  for (let at = 0; at < n; at++) {
    edit(at, socket.prose(prosePageId), socket.ydoc.getMap(`shapes:${canvasPageId}`));
    if (at % 2000 === 1999) await socket.sync();
  }
  await socket.sync();
  for (const name of ['list_history', 'get_diff', 'get_changes']) await call(name, { docId });
};

const JOBS = {
  Paragraphs: [2000, prose((n, word) => text(n, (at) => `A ${word} in line ${at}.\n\n`))],
  'Equal paragraphs': [2000, prose((n, word) => text(n, (at) => `${at % 2 ? word : 'same'}\n\n`))],
  'Paragraphs, reversed': [2000, prose((n, word) => text(n, (at) => `Line ${word === 'word' ? at : n - at}.\n\n`))],
  'Equal headings': [2000, prose((n, word) => text(n, () => `## ${word}\n\n`))],
  'Items of one list': [2000, prose((n, word) => text(n, (at) => `- A ${word} ${at}\n`))],
  'Marks in one paragraph': [2000, prose((n, word) => text(n, (at) => `**${word}** *${at}* `))],
  'Links in one paragraph': [2000, prose((n, word) => text(n, (at) => `[${word}](/d/none${at}) `))],
  'Lines of code': [1000, prose((n, word) => `~~~rust\n${text(n, (at) => `let ${word} = ${at};\n`)}~~~`)],
  'Rows of a table': [500, prose((n, word) => `a|b|c\n-|-|-\n${text(n, (at) => `${word}|${at}|x\n`)}`)],
  Footnotes: [1000, prose((n, word) => text(n, (at) => `${word}[^${at}]\n\n[^${at}]: Note\n\n`))],
  Formulas: [1000, prose((n, word) => text(n, (at) => `${word} $x^{${at}}$\n\n`))],
  Fields: [500, prose((n, word) => text(n, (at) => `${word} {{f${at}}}\n\n`), (call, docId, n) => call('set_fields', { docId, fields: list(n, (at) => ({ name: `f${at}`, value: 'v' })) }))],
  References: [100, prose((n, word) => `${text(n, (at) => `${word} [@r${at}]\n\n`)}<div data-bibliography></div>`, (call, docId, n) => call('add_reference', { docId, items: list(n, (at) => ({ id: `r${at}`, title: `Title ${at}`, author: [{ family: `Name${at}` }], issued: { 'date-parts': [[2000]] } })) }))],
  Boxes: [500, drawing(box)],
  'Boxes in one place': [500, drawing(() => box(0))],
  'Connectors of one box': [100, drawing((at) => (at % 2 ? { kind: 'connector', startShapeId: 's0', endShapeId: `s${at - 1}` } : box(at)))],
  Keys: [10_000, editing((at, page) => page.get(0).get(0).insert(at, 'x'))],
  'New paragraphs': [2000, editing((at, page) => page.insert(0, [paragraph(`Line ${at}`)]))],
  'Steps of a drag': [21_600, editing((x, _, shapes) => shapes.set('s', { id: 's', type: 'rectangle', x, y: 0, width: 100, height: 80 }))],
};

function usage({ process: { pid } }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13).map(Number);
  return [(user + system) * 10, readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] / 1024];
}

async function cost(job, n) {
  const relay = await Relay.start();
  const call = INTERFACES.http(relay, await relay.token('owner'));
  await job(call, 2, relay);
  const before = usage(relay);
  await job(call, n, relay);
  const used = usage(relay).map((it, at) => it - before[at]);
  await relay.stop();
  return used;
}

test('milliseconds of CPU, and MiB', async () => {
  for (const [name, [n, job]] of Object.entries(JOBS).filter(([it]) => it.includes(process.env.ONLY ?? ''))) {
    const [usual, tenfold] = [await cost(job, n), await cost(job, 10 * n)];
    console.log(`| ${name} | ${n} | ${[0, 1].map((at) => `${usual[at].toFixed(0)} / ${tenfold[at].toFixed(0)}`).join(' | ')} |`);
  }
});
