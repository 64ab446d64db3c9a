// Search, queries, the feed and link checks, on both databases.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { Relay, temporaryDirectory } from './support/relay.js';
import { podVariables, startPostgres, startRedis } from './support/services.js';
import { Socket } from './support/socket.js';
import { until } from './support/wait.js';

const cluster = podVariables(await startPostgres(), await startRedis());
const names = ({ results, documents }) => (results ?? documents).map(({ name }) => name);

for (const [database, env] of [['SQLite', {}], ['PostgreSQL', cluster]]) {
  const relay = await Relay.start({ env });
  const other = env === cluster ? await Relay.start({ env }) : relay;
  const token = await relay.token('writer');
  const [agent, far] = [await relay.agent(token), await other.agent(token)];
  const make = async (name, content, more) => (await agent.call('create_document', { name, content, ...more })).id;
  const find = async (query, more) => names(await agent.call('search', { query, ...more }));

  describe(database, () => {
    test('search ranks titles first, and gives snippets with the ids of blocks and shapes', async () => {
      const page = await agent.page(`${'Filler words. '.repeat(30)}The **harbour** is quiet. ${'More filler. '.repeat(30)}\n\n- Gulls sleep`);
      const { nodes } = await agent.call('generate_diagram', { docId: page.docId, mermaid: 'graph TD; a[Harbour master] --> b' });
      await make('Harbour rules', 'Nothing else.');
      const { results } = await far.call('search', { query: 'HARBOUR' });
      assert.deepEqual(names({ results }), ['Harbour rules', 'Untitled Document']);
      const [block, shape] = results[1].matches;
      assert.match(block.snippet, /^….{0,60}The harbour is quiet\..*…$/);
      assert.deepEqual([block.blockId, block.matched, shape.shapeId], [(await page.ids())[0], ['harbour'], nodes.a]);
      assert(block.url.endsWith(`/d/${page.docId}?page=${page.pageId}#${block.blockId}`));

      for (const query of ['gull quiet', '"harbour is"', 'harb* gulls']) assert.deepEqual(await find(query), ['Untitled Document'], query);
      for (const query of ['"quiet harbour"', 'harb', 'gulls albatross', '!?', "') OR 1=1 -- NEAR(a b) :* & \\"]) assert.deepEqual(await find(query), [], query);
      const [source] = (await agent.call('search_sources', { query: 'gulls' })).results;
      assert.deepEqual([Object.keys(source), Object.keys(await agent.call('fetch_source', { id: source.id }))], Array(2).fill(['id', 'title', 'text', 'url']));
    });

    test('it ignores accents, and finds words in scripts that have no spaces', async () => {
      await make('Latin', 'Le Café de Łódź, Straße, nai\u0308ve, ΟΔΌΣ, Ёлка');
      await make('East', '東京都の天気はＲｕｓｔで予報します。한국어를 배워요. ภาษาไทย');
      await make('Near', '京都と東京');
      for (const query of ['cafe', 'CAFÉ', 'cafe\u0301', 'lodz', 'strasse', 'naïve', 'οδος', 'елка']) assert.deepEqual(await find(query), ['Latin'], query);
      for (const query of ['東京都', '天', '気', '天気 予報', 'rust', 'Rustで', '한국어', 'ไทย']) assert.deepEqual(await find(query), ['East'], query);
      assert.deepEqual([(await find('京都')).length, await find('京東')], [2, []]);
    });

    test('a long document is found by its last word, and results come in pages', async () => {
      await make('Long', `${Array.from({ length: 60_000 }, (_, at) => `w${at}${at % 50 ? ' ' : '\n\n'}`).join('')}zenith`);
      assert.deepEqual(await find('zenith long'), ['Long']);
      for (let at = 0; at < 7; at++) await make(`Pebble ${at}`, '', { folder: at % 2 ? 'Beach/north' : '' });
      const seen = [];
      for (let cursor = ''; cursor !== undefined; ) {
        const answer = await agent.call('search', { query: 'pebble', limit: 3, cursor });
        [cursor] = [answer.cursor, seen.push(...names(answer))];
      }
      assert.deepEqual([seen.length, new Set(seen).size, (await find('pebble', { folder: 'beach' })).length], [7, 7, 3]);
    });

    test('what is written or typed is found at once on any pod, and what is deleted is not', async () => {
      const page = await agent.page('An albatross');
      await page.write('A petrel');
      assert.deepEqual([await find('albatross'), names(await far.call('search', { query: 'petrel' }))], [[], ['Untitled Document']]);
      await (await Socket.join(other, page.docId, token)).type(page.pageId, 'petrel', ' and a puffin');
      assert.equal((await find('puffin')).length, 1);
      await agent.call('delete_document', { docId: page.docId });
      assert.deepEqual(await find('puffin'), []);
    });

    test('reindex and a restored backup find the same', async () => {
      await make('Kept', 'A lighthouse');
      assert.match((await relay.command('reindex')).stdout, /^Indexed \d+ documents/);
      assert.deepEqual(await find('lighthouse'), ['Kept']);
      const backup = join(temporaryDirectory(), 'backup');
      await relay.command('backup', backup);
      const restored = await Relay.start({ args: ['--data-dir', backup] });
      assert.deepEqual(names(await (await restored.agent(token)).call('search', { query: 'lighthouse' })), ['Kept']);
    });

    test('queries select by folder, tag, field, author and date, and a query block shows its result', async () => {
      const [bot, began] = [await relay.agent(await relay.token('Bot')), Date.now()];
      for (const [name, folder, status, by] of [['A', 'work', 'Open', agent], ['B', 'work/old', 'done', bot], ['C', 'workshop', 'open', agent]]) {
        const docId = await make(name, '', { folder });
        await agent.call('set_tags', { docId, tags: ['Task', ' task', name] });
        await by.call('set_fields', { docId, fields: [{ name: 'Status', value: status }] });
      }
      const select = async (args) => names(await far.call('query_documents', { tags: ['task'], ...args })).join('');
      const selections = [{}, { folder: 'WORK' }, { tags: ['task', 'a'] }, { fields: [{ name: 'status', value: 'open' }] }, { author: 'bot' }, { since: '1h' }, { before: began }, { before: '2020-01-01' }];
      assert.deepEqual(await Promise.all(selections.map(select)), ['CBA', 'BA', 'A', 'CA', 'B', 'CBA', '', '']);
      assert.match(await agent.refusal('query_documents', { since: 'soon' }), /since: "soon" is not a time/);

      const page = await agent.page('```query\r\nTag: task\r\n\r\nstatus = open\r\nshow: status\r\n```\n\n```query\nwhere: x\n```');
      const { content, queries: [good, bad] } = await page.read({ format: 'markdown' });
      assert.deepEqual([good.result.documents.map(({ fields }) => fields.status), /\| C/.test(content)], [['open', 'Open'], false]);
      assert.match(bad.error, /line 1: the keys are/);
      assert.match((await page.call('export_document')).content, /\| Document \| status \|\n.*\n\| \[C\]\(http.*\/d\/doc.*\) \| open \|/);
    });

    test('a listing in pages has each document once, the most recently changed first', async () => {
      const all = (await agent.call('list_documents')).documents;
      await agent.call('rename_document', { docId: all.at(-1).id, name: 'Touched' });
      const seen = [];
      for (let cursor = ''; cursor !== undefined; ) {
        const answer = await far.call('list_documents', { limit: 4, cursor });
        [cursor] = [answer.cursor, seen.push(...answer.documents.map(({ id }) => id))];
      }
      assert.deepEqual(seen, [all.at(-1), ...all.slice(0, -1)].map(({ id }) => id));
      assert.match(await agent.refusal('list_documents', { cursor: 'nonsense' }), /not a cursor/);
    });

    test('the feed says who changed which blocks and shapes, also when two people type by turns', async () => {
      const page = await agent.page('One\n\nTwo\n\nThree');
      const [{ cursor }, [one, two, three]] = [await agent.call('get_changes', { since: 'now' }), await page.ids()];
      const [ana, bo] = [await Socket.join(relay, page.docId, await relay.token('ana')), await Socket.join(other, page.docId, await relay.token('bo'))];
      for (let turn = 0; turn < 3; turn++) await ana.type(page.pageId, 'One', 'a').then(() => bo.type(page.pageId, 'Two', 'b'));
      await page.call('delete_block', { id: three });
      const { id: shape } = await agent.call('add_shape', { docId: page.docId, shape: { kind: 'rectangle' } });
      await agent.call('move_document', { docId: page.docId, folder: 'moved' });

      const first = await far.call('get_changes', { since: cursor });
      assert.deepEqual(first.events.map(({ event, author, agent: name, changes = [] }) => [event, author, name, ...changes.flatMap((it) => [it.change, it.id])]), [
        ['edited', 'ana', undefined, 'changed', one],
        ['edited', 'bo', undefined, 'changed', two],
        ['edited', 'writer', 'writer', 'removed', three],
        ['edited', 'writer', 'writer', 'added', shape],
        ['moved', 'writer', 'writer'],
      ]);
      await agent.call('delete_document', { docId: page.docId });
      assert.deepEqual((await agent.call('get_changes', { since: first.cursor })).events.map(({ event, name }) => [event, name]), [['deleted', '']]);
    });

    test('a follower misses nothing and sees nothing twice, while all pods write and others follow', async () => {
      const [pages, { cursor: start }] = [await Promise.all([0, 1, 2].map(() => agent.page('Start'))), await agent.call('get_changes', { since: 'now' })];
      const written = [];
      const write = async (writer, lane) => {
        for (let turn = 0; turn < 25; turn++) {
          const { docId } = pages[(lane + turn) % 3];
          const { id, threadId } = await (turn % 5 ? writer.call('add_shape', { docId, shape: { kind: 'rectangle' } }) : writer.call('add_comment', { docId, text: '?' }));
          written.push(id ?? threadId);
        }
      };
      let isDone = false;
      const follow = async (reader) => {
        const seen = [];
        for (let [since, isLast] = [start, false]; !isLast; ) {
          const wasDone = isDone;
          const { events, cursor, more } = await reader.call('get_changes', { since, limit: 7 });
          seen.push(...events.map(({ id, changes }) => id ?? changes[0].id));
          [since, isLast] = [cursor, wasDone && !more];
        }
        return seen.toSorted();
      };
      const following = Promise.all([agent, far].map(follow));
      await Promise.all([agent, far, agent, far].map(write));
      isDone = true;
      assert.deepEqual(await following, [written.toSorted(), written.toSorted()]);
    });

    test('links survive a move and a rename, and check_links names what is broken', async () => {
      const target = await agent.page('# Far away');
      const good = `[a](/d/${target.docId}) [b](/d/${target.docId}#far-away) [c](#here) [d](https://example.org)`;
      const page = await agent.page(`# Here\n\n${good}\n\n[e](/d/none) [f](/d/${target.docId}#gone) [g](old.md) [@nobody] {{unset}}\n\n![h](blob://${'a'.repeat(64)})`);
      await agent.call('move_document', { docId: target.docId, folder: 'elsewhere' });
      await agent.call('rename_document', { docId: target.docId, name: 'Renamed' });
      const { broken } = await agent.call('check_links', { docId: page.docId });
      assert.deepEqual(broken.map(({ kind, target: it }) => `${kind} ${it}`), [
        'link /d/none', `link /d/${target.docId}#gone`, 'link old.md', 'citation nobody', 'field unset', `file ${'a'.repeat(64)}`,
      ]);
      assert.deepEqual((await agent.call('check_links')).broken, broken);
    });

    test('nothing reveals a document that the caller may not read, from the moment a share ends', async () => {
      const member = await other.agent(await relay.token('member', '--role', 'member'));
      const docId = await make('Secret plan', 'Classified words', { folder: 'vault' });
      await agent.call('set_tags', { docId, tags: ['hidden'] });
      await agent.call('add_comment', { docId, text: 'Classified too' });
      const own = await member.page(`[x](/d/${docId}) [y](/d/never)\n\n\`\`\`query\ntag: hidden\n\`\`\``);
      const views = [
        ...['search', 'search_sources'].map((name) => () => member.call(name, { query: 'classified' })),
        ...['list_documents', 'query_documents', 'get_changes'].map((name) => () => member.call(name, { limit: 500 })),
        () => own.read().then(({ queries }) => queries),
        () => own.call('export_document'),
        () => member.listResources(),
        () => member.readResource({ uri: 'remora://documents' }),
        () => member.readResource({ uri: `remora://documents/${docId}` }).catch(String),
      ];
      const showing = async () => (await Promise.all(views.map((view) => view()))).filter((it) => /secret plan|classified/i.test(JSON.stringify(it))).length;
      const problems = async () => (await member.call('check_links')).broken.map(({ problem }) => problem);
      const [unknown] = await problems();
      assert.deepEqual([await showing(), await problems()], [0, [unknown, unknown]]);

      await agent.call('share_document', { docId, user: 'member', permission: 'view' });
      assert.deepEqual([await showing(), await problems()], [views.length, [unknown]]);
      await agent.call('share_document', { docId, user: 'member', permission: 'none' });
      assert.deepEqual([await showing(), await problems()], [0, [unknown, unknown]]);
    });
  });
}

test('search and the feed keep to one workspace', async () => {
  const relay = await Relay.start({ env: { RELAY_TENANCY_MODE: 'shared' } });
  const [ours, theirs] = await Promise.all(['a', 'b'].map(async (name) => relay.agent(await relay.token('same', '--workspace', name))));
  await ours.page('Classified');
  assert.equal((await ours.call('search', { query: 'classified' })).results.length, 1);
  assert.deepEqual([(await theirs.call('search', { query: 'classified' })).results, (await theirs.call('get_changes')).events], [[], []]);
});

test('a cursor whose changes have expired is refused', async () => {
  const relay = await Relay.start({ env: { RELAY_HISTORY_DAYS: '0' } });
  const agent = await relay.agent();
  const { cursor: early } = await agent.call('get_changes');
  await agent.page('One');
  const { cursor: late } = await agent.call('get_changes');
  await relay.restart();
  await until(async () => (await agent.call('get_changes')).events.length === 0);
  await agent.page('Two');
  assert.match(await agent.refusal('get_changes', { since: early }), /^ERR_CURSOR_STALE/);
  assert.equal((await agent.call('get_changes', { since: late })).events.length, 1);
});
