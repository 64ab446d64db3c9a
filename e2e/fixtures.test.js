// What each released version stored still opens, whole.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay, root, run } from './support/relay.js';
import { Visitor } from './support/visitor.js';

const fixtures = join(root, 'e2e/fixtures');

/** `actual` without the keys that `expected` lacks, since results may gain some. */
function narrowed(actual, expected) {
  if (typeof actual !== 'object' || !actual || !expected) return actual;
  if (Array.isArray(actual)) return actual.map((it, at) => narrowed(it, expected[at]));
  return Object.fromEntries(Object.keys(expected).map((key) => [key, narrowed(actual[key], expected[key])]));
}

for (const version of readdirSync(fixtures).filter((it) => it.endsWith('.json')).map((it) => it.slice(0, -5))) {
  test(`the data directory of ${version} opens`, async () => {
    const relay = Relay.prepare();
    await run('tar', ['-xzf', join(fixtures, `${version}.tar.gz`), '-C', relay.directory]);
    await relay.launch();
    const text = readFileSync(join(fixtures, `${version}.json`), 'utf8');
    const { token, revoked, deleted, reads } = JSON.parse(text.replaceAll(JSON.parse(text).origin, relay.url));
    const agent = await relay.agent(token);

    for (const [name, args, expected] of reads) assert.deepEqual(narrowed(await agent.call(name, args), expected), expected, name);
    assert.match(await (await fetch(reads.at(-1)[2].published[0].url)).text(), /Beta/);
    assert.match(await agent.refusal('get_prose', { docId: deleted }), /deleted/);
    assert.equal(await relay.statusFor(revoked), 401);
    assert.equal((await new Visitor(relay).signIn('pia')).status, 303);
    await agent.call('insert_block', { docId: reads[0][1].docId, position: 'end', content: 'Still written to' });
  });
}
