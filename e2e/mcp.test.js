// The transport, the tools' schemas, and arguments as models send them.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { describe, test } from 'node:test';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

import { Relay } from './support/relay.js';
import { refusedUpgrade } from './support/socket.js';

const relay = await Relay.start();
const agent = await relay.agent();
const request = (method, params) => ({ jsonrpc: '2.0', id: 7, method, params });
const answer = async (body, options) => (await relay.post(body, options)).json();

describe('clients and versions', () => {
  for (const mode of ['legacy', 'auto', { pin: '2026-07-28' }]) {
    test(`the current official client works with negotiation ${JSON.stringify(mode)}`, async () => {
      const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
      const requestInit = { headers: { authorization: `Bearer ${relay.staticToken}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL(relay.mcpUrl), { requestInit }));

      assert.equal(client.getNegotiatedProtocolVersion(), mode === 'legacy' ? '2025-11-25' : '2026-07-28');
      assert.deepEqual((await client.listTools()).tools.length, (await agent.listTools()).tools.length);
      const created = await client.callTool({ name: 'docushark_create_document', arguments: { name: 'Hi' } });
      assert.equal(created.structuredContent.name, 'Hi');
      await client.close();
    });
  }

  test('initialize echoes each older version, and starts no session', async () => {
    for (const protocolVersion of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
      const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
      const response = await relay.post(request('initialize', params));
      const { result } = await response.json();

      assert.deepEqual([result.protocolVersion, result.serverInfo.name], [protocolVersion, 'docushark']);
      assert.equal(response.headers.get('mcp-session-id'), null);
    }
  });
});

describe('the transport', () => {
  test('the answer is JSON unless only an event stream is accepted, and never 406', async () => {
    for (const accept of ['', '*/*', 'application/json', 'text/event-stream, application/json', 'text/html']) {
      assert.deepEqual(await answer(request('ping'), { headers: { accept } }), { jsonrpc: '2.0', id: 7, result: {} });
    }
    const stream = await relay.post(request('ping'), { headers: { accept: 'text/event-stream' } });
    assert.equal(stream.headers.get('content-type'), 'text/event-stream');
    assert.equal(await stream.text(), 'event: message\ndata: {"jsonrpc":"2.0","id":7,"result":{}}\n\n');
  });

  test('any notification gets 202 and no body', async () => {
    for (const method of ['notifications/initialized', 'notifications/cancelled', 'notifications/unheard_of']) {
      const response = await relay.post({ jsonrpc: '2.0', method });
      assert.deepEqual([response.status, await response.text()], [202, ''], method);
    }
  });

  test('GET and DELETE get 405 with Allow', async () => {
    for (const method of ['GET', 'DELETE']) {
      const response = await fetch(relay.mcpUrl, { method, headers: { authorization: `Bearer ${relay.staticToken}` } });
      assert.deepEqual([response.status, response.headers.get('allow')], [405, 'POST']);
    }
  });

  test('what is not a good request gets the JSON-RPC error for it', async () => {
    for (const [body, code] of [
      ['{"jsonrpc":', -32700],
      ['['.repeat(100_000), -32700],
      [{ jsonrpc: '2.0', id: 7 }, -32600],
      [[], -32600],
      [request('no/such'), -32601],
      [request('tools/call', {}), -32602],
    ]) {
      assert.equal((await answer(body)).error.code, code, JSON.stringify(body).slice(0, 80));
    }
  });

  test('a batch is answered as one', async () => {
    const batch = [request('ping'), { jsonrpc: '2.0', method: 'notifications/initialized' }, { ...request('ping'), id: 8 }];
    assert.deepEqual((await answer(batch)).map(({ id }) => id), [7, 8]);
  });

  test('a body over the limit gets 413', async () => {
    const response = await relay.post(request('ping', { padding: 'x'.repeat(8 << 20) }));
    assert.deepEqual([response.status, await response.json()], [413, { error: 'payload_too_large' }]);
  });

  test('a web page cannot reach a relay on loopback, by its origin or by its host name', async () => {
    const origin = 'https://example.org';
    assert.equal((await relay.post(request('ping'), { headers: { origin } })).status, 403);
    assert.equal((await refusedUpgrade(relay.socketUrl, { origin }))[0], 403);
    const [response] = await once(get(`${relay.url}/version`, { headers: { host: 'example.org' } }), 'response');
    assert.equal(response.resume().statusCode, 403);
  });

  test('a page on an allowed origin passes its preflight and can read the challenge', async () => {
    const origin = 'http://localhost:5173';
    const asked = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization,mcp-method' };
    const preflight = await fetch(relay.mcpUrl, { method: 'OPTIONS', headers: { origin, ...asked } });
    const refused = await relay.post(request('ping'), { token: '', headers: { origin } });

    assert.match(preflight.headers.get('access-control-allow-headers'), /mcp-method/);
    assert.equal(preflight.headers.get('access-control-allow-credentials'), null);
    assert.match(refused.headers.get('access-control-expose-headers'), /www-authenticate/);
  });
});

describe('the tools as clients see them', () => {
  function lint(schema, path) {
    for (const keyword of ['oneOf', 'anyOf', 'allOf', '$ref', '$defs', '$schema']) {
      assert(!(keyword in schema), `${path} has ${keyword}`);
    }
    assert.equal(typeof schema.type, 'string', `${path} has no plain type`);
    assert(schema.enum?.every((value) => typeof value === 'string') ?? true, path);
    if (schema.type === 'array') lint(schema.items, `${path}[]`);
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      assert(property.description || path.includes('.'), `${path}.${name} is not described`);
      lint(property, `${path}.${name}`);
    }
  }

  test('every schema is plain, every text is short, and every tool is annotated', async () => {
    for (const { name, title, description, inputSchema, outputSchema, annotations } of (await agent.listTools()).tools) {
      assert.match(name, /^(docushark_[a-z_]{1,22}|search|fetch)$/);
      assert(title && description.length > 10 && description.length < 2000, name);
      assert.deepEqual([inputSchema.type, outputSchema], ['object', undefined]);
      lint(inputSchema, name);
      const hints = ['readOnly', 'openWorld', ...(annotations.readOnlyHint ? [] : ['destructive', 'idempotent'])];
      for (const hint of hints) assert.equal(typeof annotations[`${hint}Hint`], 'boolean', name);
    }
    assert(agent.getInstructions().length < 2000);
  });

  test('the hints say what a tool can do, and prose states its limit', async () => {
    const tools = Object.fromEntries((await agent.listTools()).tools.map((it) => [it.name.replace('docushark_', ''), it]));
    for (const [names, expected] of [
      ['get_prose list_files', 'readOnly'],
      ['resolve_doi', 'openWorld readOnly'],
      ['create_document insert_block generate_diagram move_block', ''],
      ['add_file', 'openWorld'],
      ['rename_document reorder_shapes', 'idempotent'],
      ['set_prose set_fields update_shape delete_document', 'destructive idempotent'],
      ['edit_table', 'destructive'],
    ]) {
      for (const name of names.split(' ')) {
        const hints = Object.entries(tools[name].annotations).filter(([, value]) => value === true);
        assert.equal(hints.map(([hint]) => hint.replace('Hint', '')).toSorted().join(' '), expected, name);
      }
    }
    for (const [name, argument] of [['set_prose', 'content'], ['add_prose_page', 'content'], ['insert_section', 'body']]) {
      assert.equal(tools[name].inputSchema.properties[argument].maxLength, 2 ** 20, name);
    }
  });

  test('each loss of prose has its action, count and place', async () => {
    const content = '<p>Press <kbd>A</kbd> or <kbd>B</kbd></p><p>Then<script>go()</script></p><table><tr><td>a<td>b<tr><td>c</table><p><span data-field data-name="n">words</span></p><div data-gallery><img src="https://example.org/a.png"><p>Aside</p></div>';
    const { fixes } = await (await agent.page()).write(content, { format: 'html' });
    const found = Object.fromEntries(fixes.map(({ action, count, path }) => [action, [count, path?.split('/')[0]]]));
    assert.deepEqual(
      ['unwrapped_element', 'removed_element', 'rebuilt_table', 'stripped_atom_text', 'stripped_children'].map((action) => found[action]),
      [[2, '0'], [1, '1'], [1, '2'], [1, '3'], [1, '4']],
    );
  });

  test('a subset can be listed, and an unknown one names those that exist', async () => {
    const { result } = await answer(request('tools/list'), { query: '?tools=documents' });
    const names = result.tools.map((tool) => tool.name);

    assert(names.includes('docushark_list_documents') && !names.includes('docushark_set_prose'));
    assert.match((await answer(request('tools/list'), { query: '?tools=poetry' })).error, /poetry.*prose/);
  });

  test('a result is given twice, fixes included, and a refusal once', async () => {
    const written = await agent.attempt('create_document', { content: 'Press <kbd>Q</kbd>' });
    const refused = await agent.attempt('no_such_tool');

    assert.equal(written.structuredContent.fixes[0].action, 'unwrapped_element');
    assert.deepEqual(written.content, [{ type: 'text', text: JSON.stringify(written.structuredContent) }]);
    assert.deepEqual([refused.isError, refused.structuredContent], [true, undefined]);
  });
});

describe('arguments', () => {
  test('a call needs no handshake, and no arguments means none', async () => {
    const { result } = await answer(request('tools/call', { name: 'docushark_create_document' }));
    assert.equal(result.structuredContent.name, 'Untitled Document');
  });

  test('they are coerced by the schema, and text stays text', async () => {
    const page = await agent.page('Old');
    const absent = { expectedRevision: '', anchor: null, baseRevision: null };
    const { removedCount } = await page.write('["a"]', { overwrite: 'True', format: 'Markdown', ...absent });

    assert.deepEqual([removedCount, await page.html()], [1, '<p>["a"]</p>']);
    assert.equal((await agent.call('create_document', { name: 2027 })).name, '2027');
  });

  test('one that is missing, invalid or unknown is never a silent success', async () => {
    const page = await agent.page();
    assert.match(await page.refusal('set_prose'), /^Invalid arguments: missing field `content`/);
    assert.match(await page.refusal('set_prose', { content: '', overwrite: 'maybe' }), /overwrite: .*boolean/);
    assert.match(await agent.refusal('get_prose', { doc_id: page.docId }), /docId/);
    assert.equal((await page.call('get_prose', { colour: 'red' })).fixes[0].field, 'colour');
  });
});
