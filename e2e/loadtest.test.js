// The load generator, on loads small enough for a test. It checks each run's outcome itself.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import * as prng from 'lib0/prng';

import { operationOf } from './support/agent.js';
import { calls } from './support/calls.js';
import { Relay, binary, run, temporaryDirectory } from './support/relay.js';

const loadtest = (...args) => run(binary('loadtest'), args);

function randomTrace(length) {
  const [random, chars] = [prng.create(1), []];
  const txns = Array.from({ length }, () => {
    const at = prng.uint32(random, 0, chars.length);
    const deleted = Math.min(prng.uint32(random, 0, 1), chars.length - at);
    const inserted = prng.oneOf(random, ['a', 'word ', '\n\n', '<&', '世界', '😀', '']);
    chars.splice(at, deleted, ...inserted);
    return { patches: [[at, deleted, inserted]] };
  });
  return { startContent: '', endContent: chars.join(''), txns };
}

function replay(trace) {
  const file = join(temporaryDirectory(), 'trace.json.gz');
  writeFileSync(file, gzipSync(JSON.stringify(trace)));
  return loadtest('trace', file);
}

test('a trace ends with its text and every agent edit, on every client and after a crash', async () => {
  const { code, stdout, stderr } = await replay(randomTrace(3000));

  assert.equal(code, 0, stderr);
  assert.match(stdout, /^3000 transactions and [1-9]\d* agent edits/);
});

test('a trace that reaches past its text is refused', async () => {
  const { stderr } = await replay({ startContent: '', endContent: '', txns: [{ patches: [[5, 0, 'a']] }] });
  assert.match(stderr, /transaction 1 of the trace/);
});

test('tools times every tool that needs no other server', async () => {
  const { code, stdout, stderr } = await loadtest('tools', '--sizes=5', '--calls=2');
  const timed = Array.from(stdout.matchAll(/^\| ([a-z_]+)\b/gm), ([, name]) => operationOf({ name }));

  assert.equal(code, 0, stderr);
  assert.deepEqual(new Set([...timed, 'resolve_doi']), new Set(calls.map(([name]) => name)));
});

test('diagrams finds no fault, and fewer crossings in less area than ELK', async () => {
  const { code, stdout, stderr } = await loadtest('diagrams', '--max-nodes=100', '--runs=1');
  const [pairs, points, area] = stdout.match(/ratios \| \| (.*)/)[1].split('|').map(Number);

  assert.equal(code, 0, stderr);
  assert(pairs <= 0.8 && points <= 0.8 && area <= 1, stdout);
});

test('rooms, hot and drag deliver every edit, and all replicas agree', async () => {
  for (const [scenario, expected] of [
    ['rooms --documents=10', '250 edits, 1000 deliveries'],
    ['hot --clients=60 --server=remora-docushark', '500 edits, 29500 deliveries'],
    ['drag --documents=2', '120 edits, 480 deliveries'],
  ]) {
    const { code, stdout, stderr } = await loadtest(...scenario.split(' '), '--seconds=1');
    assert.equal(code, 0, stderr);
    assert(stdout.includes(expected), stdout);
  }
});

test('it can be pointed at a relay that is running', async () => {
  const relay = await Relay.start();
  const { stdout } = await loadtest('rooms', '--documents=2', '--seconds=1', '--url', relay.url, '--token', await relay.token('load'));
  assert.match(stdout, /50 edits, 200 deliveries/);
});

test('a crash loses nothing, and a reader who stalls is closed', async () => {
  const { stdout, stderr } = await loadtest('compare', '--servers=remora', '--scenarios=join,crash,stalled', '--runs=1', '--fault-seconds=8');
  assert.match(stdout, /\| 0 of 80 \|[^]*\| closed, /, stderr);
});

test('agents, aged and cluster end with what they wrote', async () => {
  for (const scenario of ['agents --seconds=1', 'aged --edits=5000', 'cluster --documents=3 --seconds=1']) {
    const { code, stderr } = await loadtest(...scenario.split(' '));
    assert.equal(code, 0, stderr);
  }
});

test('kills and pauses lose and double nothing', async () => {
  const { code, stdout, stderr } = await loadtest('chaos', '--faults=15');

  assert.equal(code, 0, stderr);
  assert.match(stdout, /all \d{3,} edits/);
});
