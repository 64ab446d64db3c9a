// History and undo, named versions, comments and suggestions.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { calls, fill } from './support/calls.js';
import { Relay } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { podVariables, startPostgres } from './support/services.js';
import { Socket } from './support/socket.js';
import { until } from './support/wait.js';

const resolver = await startResolver();

for (const [database, env] of [['SQLite', {}], ['PostgreSQL', podVariables(await startPostgres())]]) {
  const relay = await Relay.start({ env: { ...env, RELAY_DOI_URL: resolver } });
  const [token, miraToken] = [await relay.token('bot'), await relay.token('mira', '--scope', 'admin')];
  const [agent, careful] = [await relay.agent(token), await relay.agent(await relay.token('careful', '--scope', 'suggest'))];
  const on = ({ docId }, by = agent) => (name, args) => by.call(name, { docId, ...args });
  const latest = async (page) => (await on(page)('list_history')).entries[0].id;
  const replace = (page, find, text, more) => page.call('edit_text', { edits: [{ find, replace: text }], ...more });
  const type = async ({ docId, pageId }, after, text) => (await Socket.join(relay, docId, miraToken)).type(pageId, after, text);
  const accept = async ({ docId }, { suggestionId }, more) => (await relay.operate('accept_suggestion', { docId, suggestionId, ...more }, miraToken)).json();

  describe(database, () => {
    test('one write is undone alone, keeping what was typed since in the same paragraph', async () => {
      const page = await agent.page('Ship on Monday, with care.\n\n- [ ] Pack\n- [ ] Send');
      await page.write('Ship never, with care.\n\n- [x] Pack\n\nExtra');
      const bad = await latest(page);
      await type(page, 'care', ' and speed');
      await type(page, 'speed', '!');

      const { entries } = await on(page)('list_history');
      assert.deepEqual(entries.map((it) => [it.authors, it.agent, it.operation]), [[['mira'], undefined, undefined], [['bot'], 'bot', 'set_prose'], [['bot'], 'bot', 'create_document']]);
      assert.deepEqual((await on(page)('get_diff', { entry: bad })).changes.map((it) => [it.change, it.before, it.after]), [
        ['changed', 'Ship on Monday, with care.', 'Ship never, with care.'],
        ['removed', '- [ ] Send', undefined],
        ['changed', '- [ ] Pack', '- [x] Pack'],
        ['added', undefined, 'Extra'],
      ]);
      await on(page)('revert', { entry: bad });
      assert.equal(await page.markdown(), 'Ship on Monday, with care and speed!.\n\n- [ ] Pack\n- [ ] Send');
      await on(page)('revert', { entry: entries[0].id });
      assert.match(await page.markdown(), /^Ship on Monday, with care\.\n/);
      assert.match(await agent.refusal('revert', { docId: page.docId, entry: entries[2].id }), /cannot be undone/);
      assert.match(await agent.refusal('revert', { docId: page.docId, entry: 'e999999999' }), /^ERR_HISTORY_NOT_FOUND/);
    });

    test("an undo that would take a person's later words with it is refused, unless it insists", async () => {
      const page = await agent.page('One');
      await page.call('insert_block', { position: 'end', content: 'Two' });
      const block = await latest(page);
      const { id: pageId } = await on(page)('add_prose_page', { content: 'Three' });
      const added = await latest(page);
      await Promise.all([type(page, 'Two', ' by Mira'), type({ ...page, pageId }, 'Three', ' by Mira')]);
      for (const entry of [block, added]) assert.match(await agent.refusal('revert', { docId: page.docId, entry }), /^ERR_MERGE_CONFLICT.*overwrite/);
      for (const entry of [block, added]) await on(page)('revert', { entry, overwrite: true });
      assert.deepEqual((await on(page)('get_prose', { format: 'markdown' })).pages.map(({ content }) => content), ['One']);
    });

    test("undoing a shape's move keeps its later colour", async () => {
      const call = on(await agent.page(''));
      const { id } = await call('add_shape', { shape: { kind: 'rectangle', x: 10 } });
      await call('update_shape', { id, patch: { x: 500 } });
      const { entries: [move] } = await call('list_history');
      await call('update_shape', { id, patch: { style: { fill: '#ff0000' } } });
      await call('revert', { entry: move.id });
      const { shape } = await call('get_shape', { id });
      assert.deepEqual([shape.x, shape.style.fill], [10, '#ff0000']);
    });

    test('the write of every tool can be undone, and redone', async () => {
      const [{ tools }, results] = [await agent.listTools(), [await agent.call(...calls[0])]];
      const page = { docId: results[0].id };
      const content = async () => {
        const document = await (await fetch(`${relay.url}/api/docs/${page.docId}`, { headers: { authorization: `Bearer ${token}` } })).text();
        return JSON.parse(document, (key, value) => (/^(modifiedAt|serverVersion|provenance)$/.test(key) ? undefined : value));
      };
      for (const [name, args] of calls.slice(1, calls.findIndex(([it]) => it === 'move_document'))) {
        const [before, head, { inputSchema } = {}] = [await content(), await latest(page), tools.find((it) => it.name === `docushark_${name}`)];
        results.push(await agent.call(name, fill({ docId: inputSchema?.properties.docId && page.docId, ...args }, results)));
        const after = await content();
        for (const expected of head === (await latest(page)) ? [] : [before, after]) {
          await on(page)('revert', { entry: await latest(page) });
          assert.deepEqual(await content(), expected, name);
        }
      }
    });

    test('a document goes back to a time, an entry or a named version', async () => {
      const page = await agent.page('First');
      const [call, first] = [on(page), await latest(page)];
      await page.write('Second');
      const { at } = await call('save_version', { name: 'Good one' });
      await until(() => Date.now() > at + 1);
      await page.write('Third');
      await call('add_prose_page');
      assert.deepEqual((await call('get_diff', { from: first, to: 'good ONE' })).changes.map((it) => it.after), ['Second']);
      for (const [to, text] of [[first, 'First'], [new Date(at).toISOString(), 'Second'], [first, 'First'], ['Good one', 'Second']]) {
        await call('revert', { to });
        assert.deepEqual((await call('get_prose', { format: 'markdown' })).pages.map(({ content }) => content), [text]);
      }
      assert.match(await agent.refusal('revert', { docId: page.docId, to: '2020-01-01' }), /^ERR_HISTORY_NOT_FOUND/);
    });

    test('a comment follows its words as they are typed around, moved and rewritten', async () => {
      const page = await agent.page('Monday is slow.\n\nWe ship 🚢 on **Monday** at noon.\n\nThe end');
      const [call, [, block]] = [on(page), await page.ids()];
      assert.match(await page.refusal('add_comment', { quote: 'Monday', text: '?' }), /^ERR_TEXT_AMBIGUOUS/);
      const [before, { threadId }] = [await page.read(), await call('add_comment', { quote: 'Monday', id: block, text: 'Too <b>soon</b>' })];
      assert.deepEqual(await page.read(), before);
      const place = async () => (await call('list_comments')).threads.map(({ blockId, current, detached }) => [blockId, current, detached])[0];

      await type(page, 'We', ' all');
      assert.deepEqual(await place(), [block, undefined, undefined]);
      await page.call('move_block', { id: block, position: 'start' });
      await page.write((await page.markdown()).replace('We all', '# We all'));
      assert.deepEqual(await place(), [block, undefined, undefined]);
      await replace(page, 'on Monday', 'by Friday');
      assert.deepEqual(await place(), [block, 'We all ship 🚢 by Friday at noon.', undefined]);
      await page.call('delete_block', { id: block });
      assert.deepEqual(await place(), [undefined, undefined, true]);

      await on(page, careful)('reply_to_comment', { threadId, text: 'Moved it.' });
      await call('resolve_comment', { threadId });
      assert.deepEqual((await call('list_comments')).threads, []);
      const [{ comments, resolved }] = (await call('list_comments', { resolved: true })).threads;
      assert.deepEqual([comments.map(({ agent: name, text }) => [name, text]), resolved.agent], [[['bot', 'Too <b>soon</b>'], ['careful', 'Moved it.']], 'bot']);
      await call('resolve_comment', { threadId, reopen: true });
      assert.equal((await call('list_comments')).threads.length, 1);
    });

    test('a comment can be on a shape, and is made once for its key', async () => {
      const call = on(await agent.page(''));
      const { id: shapeId } = await call('add_shape', { shape: { kind: 'ellipse' } });
      for (const _ of [0, 1]) await call('add_comment', { shapeId, text: 'Round?', idempotencyKey: `round-${shapeId}` });
      await call('delete_shape', { id: shapeId });
      assert.deepEqual((await call('list_comments')).threads.map((it) => [it.shapeId, it.detached]), [[shapeId, true]]);
    });

    test('a suggestion changes nothing until a person accepts it, and is then merged with what was typed', async () => {
      const filler = Array.from({ length: 12 }, (_, at) => `Line ${at}`).join('\n\n');
      const page = await agent.page(`Ship on Monday, with care.\n\n${filler}`);
      const [own, before] = [page.as(careful), await page.read()];
      const wanted = (await own.markdown()).replace('Monday', 'Friday').replace('Line 8', 'Line 8\n\nNew').replace('\n\nLine 11', '');
      assert.match(await own.refusal('set_prose', { content: wanted }), /^ERR_EDIT_FORBIDDEN.*suggest: true/);
      const suggested = await own.write(wanted, { suggest: true });
      assert.deepEqual([await page.read(), suggested.revision], [before, before.revision]);
      assert.deepEqual((await on(page)('list_suggestions')).suggestions[0].changes.map((it) => it.after ?? it.change), ['Ship on Friday, with care.', 'New', 'removed']);

      await type(page, 'care', ' and speed');
      await page.call('insert_block', { position: 'start', content: 'Top' });
      assert.equal((await relay.operate('accept_suggestion', { docId: page.docId, ...suggested }, token)).status, 403);
      const outcomes = await Promise.all([accept(page, suggested), accept(page, suggested)]);
      assert.deepEqual(outcomes.map((it) => it.code ?? it.accepted).toSorted(), ['ERR_SUGGESTION_DECIDED', true]);
      assert.equal(await page.markdown(), `Top\n\n${wanted.replace('care', 'care and speed')}`);
      assert.equal((await on(page)('list_suggestions', { decided: true })).suggestions[0].decision.author, 'mira');
    });

    test('a suggestion whose words have changed waits, and only its author or an editor rejects one', async () => {
      const page = await agent.page('Ship on Monday.');
      const [first, second] = [await replace(page.as(careful), 'Monday', 'Friday', { suggest: true }), await replace(page, 'Ship', 'Go', { suggest: true })];
      await replace(page, 'Monday', 'Sunday');
      assert.equal((await accept(page, first)).code, 'ERR_MERGE_CONFLICT');
      await accept(page, first, { overwrite: true });
      assert.match(await careful.refusal('reject_suggestion', { docId: page.docId, suggestionId: second.suggestionId }), /^ERR_EDIT_FORBIDDEN/);
      await on(page)('reject_suggestion', { suggestionId: second.suggestionId });
      assert.deepEqual([(await accept(page, second)).code, await page.markdown()], ['ERR_SUGGESTION_DECIDED', 'Ship on Friday.']);
    });

    test('a batch of prose can be suggested, and nothing else gets in that way', async () => {
      const page = await agent.page('One');
      const steps = [{ tool: 'insert_block', arguments: { position: 'end', content: 'Two' } }, { tool: 'edit_text', arguments: { edits: [{ find: 'Two', replace: 'Three' }] } }];
      const sneaky = { docId: page.docId, suggest: true, steps: [...steps, { tool: 'rename_document', arguments: { name: 'Mine' } }] };
      assert.match(await careful.refusal('batch', sneaky), /^ERR_EDIT_FORBIDDEN/);
      assert.match(await agent.refusal('batch', sneaky), /only changes to prose/);
      await accept(page, await on(page, careful)('batch', { steps, suggest: true }));
      assert.deepEqual([await page.markdown(), (await on(page)('get_document')).name], ['One\n\nThree', 'Untitled Document']);
    });
  });
}

test('a named version and its files outlive the history', async () => {
  const relay = await Relay.start({ env: { RELAY_HISTORY_DAYS: '0', RELAY_UNLOAD_AFTER_SECS: '0', RELAY_BLOB_GC_GRACE_SECS: '1' } });
  const agent = await relay.agent();
  const page = await agent.page('Kept');
  const [docId, file] = [page.docId, (text) => page.call('add_file', { fileName: 'a.txt', base64: btoa(text), position: 'end' })];
  const { blobRef } = await file('kept');
  await agent.call('save_version', { docId, name: 'v1' });
  const lost = await file('lost');
  await page.write('Long. '.repeat(5000), { overwrite: true });
  await until(async () => (await fetch(`${relay.url}/api/blobs/${lost.blobRef}`, { headers: { authorization: `Bearer ${relay.staticToken}` } }).finally(() => sleep(50))).status === 404);
  await relay.restart();
  await until(async () => (await agent.call('list_history', { docId })).entries.length === 1);
  await agent.call('revert', { docId, to: 'v1' });
  assert.match(await page.markdown(), /^Kept/);
  assert.equal((await agent.call('get_file', { docId, blobRef })).base64, btoa('kept'));
});
