// One contract: MCP over HTTP and stdio, the HTTP API, the command line and the SDK.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { request as forward } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';

import Ajv from 'ajv/dist/2020.js';

import { Remora } from '../sdk/dist/index.js';
import { comparable, everything, fill } from './support/calls.js';
import { INTERFACES, cli, linked, stdio } from './support/interfaces.js';
import { serve } from './support/mock.js';
import { Relay, root, run, temporaryDirectory } from './support/relay.js';
import { startResolver } from './support/resolver.js';

const env = { RELAY_DOI_URL: await startResolver() };
const relay = await Relay.start({ env });
const openapi = await (await fetch(`${relay.url}/openapi.json`)).json();

async function play(kind) {
  const own = await Relay.start({ env });
  const [token, results] = [await own.token('admin', '--scope', 'admin'), []];
  await own.token('mira');
  await own.user(['add', 'ana'], 'a long enough password');
  const { operations } = await (await fetch(`${own.url}/api/ops`, { headers: { authorization: `Bearer ${token}` } })).json();
  assert.deepEqual(new Set(everything.map(([name]) => name)), new Set(operations.map(({ name }) => name)));

  const [call, overHttp] = [await INTERFACES[kind](own, token), INTERFACES.http(own, token)];
  for (const [name, template] of everything) {
    const { input, tool } = operations.find((it) => it.name === name);
    const [args, isWithheld] = [fill({ docId: input.properties.docId && results[0].id, ...template }, results), !tool && /mcp|stdio/.test(kind)];
    if (isWithheld) await assert.rejects(call(name, args), /ERR_UNKNOWN_TOOL/);
    results.push(await (isWithheld ? overHttp : call)(name, args));
  }
  return results;
}

test('every operation gives the same result through every interface, in the form that OpenAPI describes', async () => {
  const [expected, ajv] = [await play('http'), new Ajv({ strict: false, validateFormats: false })];
  for (const [at, [name]] of everything.entries()) {
    assert(ajv.validate(openapi.paths[`/api/ops/${name}`].post.responses[200].content['application/json'].schema, expected[at]), `${name}: ${ajv.errorsText()}`);
  }
  for (const kind of ['mcp', 'stdio', 'cli', 'sdk']) assert.deepEqual((await play(kind)).map(comparable), expected.map(comparable), kind);
});

test('the example in the docs is a real operation', () => {
  const [, example] = readFileSync(join(root, 'CONTRIBUTING.md'), 'utf8').match(/```rust\n([^]+?)```/);
  assert(readFileSync(join(root, 'ops/src/documents.rs'), 'utf8').includes(example));
});

test('a write with an Idempotency-Key is made once, and a secret is never kept', async () => {
  const [token, headers] = [await relay.token('keys', '--scope', 'admin'), { 'idempotency-key': 'one' }];
  const send = async (...args) => (await relay.operate(...args, token, headers)).json();
  const made = await send('create_document', { name: 'Once' });
  assert.deepEqual(await send('create_document', { name: 'Once' }), made);
  const other = await relay.operate('create_document', { name: 'Twice' }, token, headers);
  assert.deepEqual([other.status, other.headers.get('retry-after'), (await other.json()).code], [409, null, 'ERR_IDEMPOTENCY_CONFLICT']);
  assert.equal((await send('get_document', { docId: made.id })).name, 'Once');
  assert.notDeepEqual(await send('create_token', { name: 'a' }), await send('create_token', { name: 'a' }));
});

test('only an owner with the scope admin manages members and tokens, and only in their workspace', async () => {
  const own = await Relay.start({ env: { RELAY_TENANCY_MODE: 'shared' } });
  const lesser = [['--scope', 'write'], ['--scope', 'admin', '--role', 'member'], ['--scope', 'admin', '--path', 'a']];
  for (const token of [own.staticToken, ...(await Promise.all(lesser.map((flags) => own.token('lesser', ...flags))))]) {
    for (const [name, args] of everything.slice(-7)) assert.equal((await own.operate(name, args, token)).status, 403, name);
  }
  const [ours, theirs] = [await own.token('a', '--scope', 'admin'), await own.token('b', '--scope', 'admin', '--workspace', 'other')];
  const { tokens } = await (await own.operate('list_tokens', {}, theirs)).json();
  assert.deepEqual(tokens.map(({ name }) => name), ['b']);
  assert.equal((await own.operate('revoke_token', { id: tokens[0].id }, ours)).status, 400);
});

test('the SDK and the command line repeat a write whose answer was lost, and it is made once', async () => {
  const [token, seen] = [await relay.token('flaky'), new Set()];
  const url = await serve((request, response) => {
    const key = request.headers['idempotency-key'];
    const isLost = key && !seen.has(key) && seen.add(key);
    const answer = (from) => (isLost ? request.socket.destroy() : from.pipe(response.writeHead(from.statusCode, from.headers)));
    request.pipe(forward(new URL(request.url, relay.url), { method: request.method, headers: request.headers }, answer));
  });
  const page = await (await relay.agent()).page('Start');
  await new Remora({ url, token }).call('insert_block', { docId: page.docId, position: 'end', content: 'SDK' });
  await cli(['call', 'insert_block', '--doc-id', page.docId, '--position', 'end', '--content', 'CLI'], { cwd: await linked({ url }, token) });
  assert.deepEqual([await page.markdown(), seen.size], ['Start\n\nSDK\n\nCLI', 2]);
  await assert.rejects(new Remora({ url, token }).call('get_document', { docId: 'none' }), { status: 404, code: 'ERR_UNKNOWN_DOC' });
});

test('relay call has help, completion, input from a pipe, and an exit code for each kind of failure', async () => {
  const cwd = await linked(relay, await relay.token('shell', '--role', 'member'));
  const call = (args, input) => cli(['call', ...args], { cwd, input });
  assert.match((await call(['edit_text', '--help'])).stdout, /Replace exact pieces[^]*--doc-id <TEXT>[^]*--edits <JSON>/);
  assert.match((await cli(['completions', 'bash'])).stdout, /set_prose[^]*--expected-revision/);

  const { id } = JSON.parse((await call(['create_document', '--stdin', 'content'], '\ufeff- One\r\n- Two\r\n')).stdout);
  assert.deepEqual(JSON.parse((await call(['set_tags', '--json', '-', '--tags', 'a', '--tags', 'b'], `{"docId":"${id}"}`)).stdout), { tags: ['a', 'b'] });
  assert.match((await call(['get_prose', '--doc-id', id, '--format', 'markdown'])).stdout, /"- One\\n- Two"/);
  assert.equal((await call(['render_page', '--doc-id', id, '--format', 'svg', '--region', '{"minX":0,"minY":0,"maxX":9,"maxY":9}'])).code, 0);

  const edits = '[{"find":"Three","replace":""}]';
  const failing = [['edit_text', '--doc-id', id, '--edits', edits], ['get_prose'], ['list_members'], ['get_prose', '--doc-id', 'none']];
  for (const [at, args] of [...failing, ['set_prose', '--doc-id', id, '--content', 'x', '--expected-revision', 'r0']].entries()) {
    const { code, stdout, stderr } = await call(args);
    assert.deepEqual([code, stdout, typeof JSON.parse(stderr).error], [at + 1, '', 'string']);
  }
  assert.match((await cli(['call', 'list_documents'], { cwd: temporaryDirectory() })).stderr, /no relay to call/);
});

test('a link is private, ignored by git, found from below, and may leave the token to the environment', async () => {
  const [cwd, token] = [temporaryDirectory(), await relay.token('linked')];
  assert.match((await cli(['link', '--url', relay.url, '--token', 'wrong'], { cwd })).stderr, /did not let us in/);
  await cli(['link', '--url', relay.url], { cwd, env: { RELAY_TOKEN: token } });
  const file = join(cwd, '.remora/link.json');
  assert.deepEqual([statSync(file).mode & 0o777, readFileSync(file, 'utf8').includes(token)], [0o600, false]);
  await run('git', ['init', '-q'], { cwd });
  assert.equal((await run('git', ['status', '--short'], { cwd })).stdout, '');

  mkdirSync(join(cwd, 'below'));
  const list = (variables) => cli(['call', 'list_documents'], { cwd: join(cwd, 'below'), env: variables });
  assert.match((await list()).stderr, /set RELAY_TOKEN/);
  assert.equal((await list({ RELAY_TOKEN: token })).code, 0);
  chmodSync(file, 0o644);
  assert.match((await list({ RELAY_TOKEN: token })).stderr, /did not write it/);
});

test('clients that each start relay mcp on one directory all work, as holders and a server come and go', async () => {
  const data = join(temporaryDirectory(), 'data');
  const [first, second, third] = await Promise.all([0, 1, 2].map(() => stdio(['--data-dir', data])));
  const page = await first.page('0');
  let count = 0;
  const add = (agent) => page.as(agent).call('insert_block', { position: 'end', content: String(++count) });
  const keepAdding = async (agent) => {
    for (let turn = 0; turn < 30; turn++) await add(agent);
  };
  await add(second);
  await Promise.all([keepAdding(third), first.close(), once(second.transport._process.kill('SIGKILL') && second.transport._process, 'exit')]);
  const [server] = await Promise.all([Relay.start({ args: ['--data-dir', data] }), keepAdding(third)]);
  assert.equal((await cli(['call', 'get_document', '--doc-id', page.docId, '--data-dir', data])).code, 0);
  await Promise.all([server.stop('SIGKILL'), keepAdding(third)]);
  assert.deepEqual((await page.as(third).markdown()).split('\n\n'), Array.from({ length: count + 1 }, (_, at) => String(at)));
});

test('relay mcp answers what is not JSON, speaks the newest protocol, and ends with its input', async () => {
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'docushark_list_documents', _meta } };
  const { code, stdout } = await cli(['mcp', '--data-dir', temporaryDirectory()], { input: `{oops\r\n\r\n${JSON.stringify(call)}\r\n` });
  const [broken, answered] = stdout.trim().split('\n').map((line) => JSON.parse(line));
  assert.deepEqual([code, broken.error.code, answered.result.structuredContent.documents], [0, -32700, []]);
});

test('resources are the index and each document, and there are three prompts', async () => {
  const agent = await relay.agent();
  const page = await agent.page('# Tides');
  await agent.call('generate_diagram', { docId: page.docId, mermaid: 'graph LR; moon -->|pulls| sea' });
  const { resources: [index, latest] } = await agent.listResources();
  assert.equal(JSON.parse((await agent.readResource(index)).contents[0].text).documents[0].id, page.docId);
  assert.match((await agent.readResource(latest)).contents[0].text, /^# Tides\n\n```mermaid\nflowchart LR\n[^]*moon -->\|"pulls"\| sea/);
  await assert.rejects(agent.readResource({ uri: 'remora://documents/none' }), /not found/);

  const [{ prompts }, { tools }] = [await agent.listPrompts(), await agent.listTools()];
  assert.deepEqual(prompts.map(({ name }) => name), ['plan_from_spec', 'review_comments', 'review_links']);
  for (const { name, arguments: [argument] } of prompts) {
    const { text } = (await agent.getPrompt({ name, arguments: { [argument.name]: 'Tides' } })).messages[0].content;
    assert.match(text, /"Tides"/);
    for (const mentioned of text.match(/\b[a-z]+(_[a-z]+)+/g)) assert(tools.some((tool) => tool.name.endsWith(mentioned)), mentioned);
  }
  await assert.rejects(agent.getPrompt({ name: 'review_comments' }), /needs its argument/);
});

test('an agent that knows only the address is told how to connect', async () => {
  const map = await (await fetch(`${relay.url}/llms.txt`)).text();
  const [skill, ...others] = await Promise.all(Array.from(map.matchAll(/\]\((.*?)\)/g), ([, url]) => fetch(url)));
  assert(others.every(({ ok }) => ok));
  assert.match(await skill.text(), new RegExp(`^---\\nname: remora[^]*${new URL(relay.mcpUrl).port}/mcp`));
});

test('init --agents adds its section once, to the file that is there, with its line ends', async () => {
  const [empty, used] = [temporaryDirectory(), temporaryDirectory()];
  writeFileSync(join(used, 'Claude.md'), '\ufeff# Rules\r\nBe kind.');
  for (const cwd of [empty, used, empty, used]) await cli(['init', '--agents'], { cwd });
  assert.deepEqual([readdirSync(empty), readdirSync(used)], [['AGENTS.md'], ['Claude.md']]);
  assert.equal(readFileSync(join(used, 'Claude.md'), 'utf8'), `\ufeff# Rules\r\nBe kind.\r\n\r\n${readFileSync(join(empty, 'AGENTS.md'), 'utf8').replaceAll('\n', '\r\n')}`);
  assert.equal(readFileSync(join(empty, 'AGENTS.md'), 'utf8').match(/^## /gm).length, 1);
});
