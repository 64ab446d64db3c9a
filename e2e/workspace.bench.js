// Times a large workspace beside a small one: REMORA_BIN_DIR=$PWD/target/release node --test e2e/workspace.bench.js

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay, binary, run, temporaryDirectory } from './support/relay.js';
import { podVariables, startPostgres } from './support/services.js';
import { median, milliseconds, paragraphsIn } from './support/timing.js';
import { until } from './support/wait.js';

const [SMALL, LARGE, MATCHES] = [1000, Number(process.env.DOCUMENTS ?? 100_000), 50];

const paragraphs = paragraphsIn('e2e/node_modules');
const textOf = (number) => [1, 7, 31, 127].map((step) => paragraphs[(number * step + (number >> 8)) % paragraphs.length]).join('\n\n');

async function workspace(env, count) {
  const relay = await Relay.start({ env: { ...env, RELAY_UNLOAD_AFTER_SECS: '0' } });
  const tokens = { owner: await relay.token('owner'), member: await relay.token('member', '--role', 'member') };
  const call = async (name, args, who = 'owner') => (await relay.operate(name, args, tokens[who])).json();
  let next = 0;
  const fill = async () => {
    for (let number; (number = next++) < count; ) {
      const isMarked = number % (count / MATCHES) === 0;
      const content = textOf(number) + (isMarked ? ' The quokka.' : '');
      assert((await call('create_document', { name: `Note ${number}`, content, folder: isMarked ? 'few' : 'many' }, isMarked ? 'member' : 'owner')).id);
    }
  };
  await Promise.all(Array.from({ length: 24 }, fill));
  await until(async () => !(await call('search', { query: 'quokka' })).partial, { seconds: 3600 });
  return { call, relay };
}

const ROWS = {
  'A page of the listing': ({ call }) => call('list_documents', { limit: 50 }),
  'The same, of a folder with 50': ({ call }) => call('list_documents', { limit: 50, folder: 'few' }),
  'The same, for a member who sees 50': ({ call }) => call('list_documents', { limit: 50 }, 'member'),
  'A page of the feed': ({ call }) => call('get_changes', { limit: 50 }),
  'A search with 50 matches': ({ call }) => call('search', { query: 'quokka' }),
  'The same, with "the" added': ({ call }) => call('search', { query: 'the quokka' }),
  'A search for "the"': ({ call }) => call('search', { query: 'the' }),
};

for (const database of ['SQLite', 'PostgreSQL']) {
  test(`${database}: median milliseconds with ${SMALL} documents, and with ${LARGE}`, async () => {
    const both = [];
    for (const count of [SMALL, LARGE]) {
      const postgres = database === 'PostgreSQL' && (await startPostgres());
      both.push(await workspace(postgres ? podVariables(postgres) : {}, count));
      // Autovacuum would otherwise do this while we measure.
      if (postgres) await postgres.sql('VACUUM ANALYZE');
    }
    for (const [name, row] of Object.entries(ROWS)) {
      const times = [[], []];
      for (let turn = 0; turn < 61; turn++) for (const at of [0, 1]) times[at].push(await milliseconds(async () => assert(!(await row(both[at])).error)));
      const [small, large] = times.map(median);
      console.log(`| ${name} | ${small.toFixed(1)} | ${large.toFixed(1)} | ${(large / small).toFixed(1)} |`);
    }
    await Promise.all(both.map(({ relay }) => relay.stop()));
  });
}

test('seconds to import and to sync 1,000 files, and 10,000', async () => {
  for (const count of [1000, 10_000]) {
    const [directory, pathOf] = [temporaryDirectory(), (number) => `part${number % 50}/note${number}.md`];
    for (let number = 0; number < count; number++) {
      mkdirSync(join(directory, `part${number % 50}`), { recursive: true });
      writeFileSync(join(directory, pathOf(number)), `# Note ${number}\n\n${textOf(number)}\n\n[Next](../${pathOf((number + 1) % count)})\n`);
    }
    const [imported, synced] = [temporaryDirectory(), temporaryDirectory()];
    for (const [name, words, data] of [['import', ['import', 'markdown'], imported], ['first sync', ['sync'], synced], ['sync with no change', ['sync'], synced]]) {
      let output;
      const time = await milliseconds(async () => (output = await run(binary('relay'), [...words, directory, '--data-dir', data])));
      assert.equal(output.code, 0, output.stderr);
      console.log(`${count} files, ${name}: ${(time / 1000).toFixed(2)} s, ${output.stderr.match(/\d+\/\d+/g)?.length ?? 0} lines of progress`);
    }
  }
});
