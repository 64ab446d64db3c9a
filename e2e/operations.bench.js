// Times every operation through every interface, and every page: REMORA_BIN_DIR=$PWD/target/release node e2e/operations.bench.js

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { everything, fill } from './support/calls.js';
import { INTERFACES } from './support/interfaces.js';
import { Relay } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { median, milliseconds, paragraphsIn } from './support/timing.js';
import { User } from './support/user.js';
import { App } from './support/visitor.js';

const [RUNS, KINDS] = [Number(process.env.RUNS ?? 3), process.env.INTERFACES?.split(',') ?? ['http', 'mcp', 'stdio', 'cli']];
/** Bytes of prose and shapes in the document, and other documents in the workspace. */
const SIZES = { small: [2000, 10, 10], medium: [80_000, 400, 200], large: [800_000, 4000, 2000] };

const env = { RELAY_DOI_URL: await startResolver() };
const paragraphs = paragraphsIn('editor/node_modules').filter((it) => !/alpha|beta|gamma|delta|[|{$]/i.test(it));

function prose(bytes, start = 0) {
  let text = '';
  for (let at = start; text.length < bytes; at++) {
    text += `${at % 8 ? '' : `## Part ${at}\n\n`}${at % 5 ? '' : '- '}${paragraphs[at % paragraphs.length]} (${at})\n\n`;
  }
  return text;
}

const shape = (at) =>
  at % 2
    ? { kind: 'connector', startShapeId: `s${at - 1}`, endShapeId: `s${Math.max(0, at - 3)}` }
    : { kind: 'rectangle', id: `s${at}`, text: `Step ${at}`, x: 2000 + (at % 80) * 110, y: 200 * Math.floor(at / 80) };

async function workspace(documents) {
  const relay = await Relay.start({ env });
  const token = await relay.token('admin', '--scope', 'admin');
  const call = INTERFACES.http(relay, token);
  await relay.token('mira');
  for (let at = 0; at < documents; at++) await call('create_document', { name: `Note ${at}`, folder: `notes/${at % 20}`, content: prose(1500, at * 8) });
  await call('search', { query: 'note' });
  return { relay, token, call };
}

/** Each step's milliseconds. Those that lay out or order shapes are given what the page has. */
async function play({ relay, token, call: overHttp }, call, isTool, [bytes, shapes]) {
  const { operations } = await (await fetch(`${relay.url}/api/ops`, { headers: { authorization: `Bearer ${token}` } })).json();
  const [results, times, member] = [[], [], `member${Date.now()}`];
  await relay.user(['add', member], 'a long enough password');
  for (const [name, template] of everything) {
    const { input, tool } = operations.find((it) => it.name === name);
    const args = fill({ docId: input.properties.docId && results[0].id, ...template }, results);
    const shapeIds = async () => (await overHttp('get_page', { docId: args.docId, fields: ['id'] })).shapes.map((it) => it.id);
    if (name === 'create_document') args.content += `\n\n${prose(bytes)}`;
    if (name === 'add_shapes') args.shapes.push(...Array.from({ length: shapes }, (_, at) => shape(at)));
    if (name === 'arrange_page') args.ids = (await shapeIds()).slice(0, shapes / 10 + 2);
    if (name === 'reorder_shapes') args.order = (await shapeIds()).toReversed();
    if (args.name === 'ana') args.name = member;
    if (name === 'revoke_token') args.id = results.at(-1).tokens.at(-1).id;
    const isWithheld = isTool && !tool;
    const time = await milliseconds(async () => results.push(await (isWithheld ? overHttp : call)(name, args)));
    times.push(isWithheld ? NaN : time);
  }
  return times;
}

const print = (...cells) => console.log(`| ${cells.map((it) => (Number.isNaN(it) ? '' : (it.toFixed?.(1) ?? it))).join(' | ')} |`);

test('median milliseconds of each operation', async () => {
  const columns = [];
  for (const size of Object.values(SIZES)) {
    const own = await workspace(size[2]);
    for (const kind of KINDS) {
      const [call, runs] = [await INTERFACES[kind](own.relay, own.token), []];
      while (runs.length < RUNS) runs.push(await play(own, call, /mcp|stdio/.test(kind), size));
      columns.push(everything.map((_, at) => median(runs.map((times) => times[at]))));
    }
    await own.relay.stop();
  }
  print('', ...Object.keys(SIZES).flatMap((size) => KINDS.map((kind) => `${size}, ${kind}`)));
  everything.forEach(([name], at) => print(name, ...columns.map((times) => times[at])));
});

test('median milliseconds until each page shows its content in Chromium', async () => {
  const rows = {};
  for (const [bytes, shapes, documents] of Object.values(SIZES)) {
    const { relay, call } = await workspace(documents);
    const { id: docId, canvasPageId } = await call('create_document', { name: 'Long', content: prose(bytes) });
    await call('add_shapes', { docId, shapes: Array.from({ length: shapes }, (_, at) => shape(at)) });
    await call('publish_document', { folder: 'notes/0', listed: true });
    await call('publish_document', { docId, listed: true });
    const [{ tab, profile }, app] = [await User.add(relay, 'reader'), await App.register(relay)];
    await profile.unrouteAll();
    for (const [name, address, content] of [
      ['Home', '/', 'main li'],
      ['Prose', `/d/${docId}`, '.tiptap[contenteditable=true] h2'],
      ['Canvas', `/d/${docId}?page=${canvasPageId}`, '.react-flow__node'],
      ['Account', '/account', 'h1'],
      ['Consent', app.authorizeUrl(), 'h1'],
      ['Site', '/p/default/', 'nav a'],
      ['Site search', '/p/default/?q=the', 'main a'],
      ['Public page', '/p/default/long', 'main h2'],
    ]) {
      const times = [];
      while (times.length < RUNS) {
        await tab.goto('about:blank');
        assert((await tab.goto(address, { waitUntil: 'commit' })).ok(), name);
        const shownAt = (selector) => document.querySelector(selector) && new Promise((resolve) => setTimeout(() => resolve(performance.now())));
        times.push(await (await tab.waitForFunction(shownAt, content, { timeout: 120_000 })).jsonValue());
      }
      (rows[name] ??= []).push(median(times));
    }
    await profile.close();
    await relay.stop();
  }
  print('', ...Object.keys(SIZES));
  for (const [name, times] of Object.entries(rows)) print(name, ...times);
});
