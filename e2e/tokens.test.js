// Who gets in, and what they may do.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { UnsecuredJWT, decodeJwt } from 'jose';

import { Issuer } from './support/issuer.js';
import { Relay } from './support/relay.js';
import { AUTH, AUTH_RESPONSE, DIALECTS, Socket, jsonFrame, refusedUpgrade } from './support/socket.js';
import { until } from './support/wait.js';

const issuer = await Issuer.start();
const relay = await Relay.start({ env: { ...issuer.env, RELAY_REVOCATION_BEARER: 'push-secret', RUST_LOG: 'trace' } });
const agent = await relay.agent();
const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
const statusFor = (token, at = relay) => at.statusFor(token);
const upgradeStatus = async (docId, token, at = relay) => (await refusedUpgrade(`${at.socketUrl}/${docId}?token=${token}`))[0];
const now = () => Math.floor(Date.now() / 1000);

describe("the relay's own tokens", () => {
  for (const flags of [[], ['--jwt']]) {
    test(`token create ${flags} works everywhere while the relay runs, until it is revoked`, async () => {
      const name = `temp${flags}`;
      const token = await relay.token(name, ...flags);
      const { docId } = await (await relay.agent(token)).page('Hi');
      const sockets = await Promise.all(DIALECTS.map((dialect) => Socket.join(relay, docId, token, { dialect })));

      await relay.revoke(name);

      for (const socket of sockets) assert.equal((await socket.closed).reason, 'ERR_NOT_AUTHENTICATED');
      assert.equal(await statusFor(token), 401);
    });
  }

  test('the static token is private, is never logged, and opens only a local /mcp', async () => {
    const token = relay.staticToken;
    assert.match(token, /^[\w-]{32}$/);
    assert.equal(statSync(join(relay.directory, 'data/mcp_token')).mode & 0o777, 0o600);
    assert.equal(await upgradeStatus('any', token), 401);
    assert(!(relay.banner + relay.log).includes(token));

    const exposed = await Relay.start();
    exposed.env.RELAY_MCP_EXPOSE = 'public';
    await exposed.restart();
    assert.equal(exposed.mcpUrl, `${exposed.url}/mcp`);
    assert.equal(await statusFor(exposed.staticToken, exposed), 401);
    assert.equal(await statusFor(await exposed.token('ana'), exposed), 200);
  });

  test("neither tokens nor anyone's words reach the log, at any level", async () => {
    const token = await relay.token('quiet');
    const page = await (await relay.agent(token)).page('confidential');
    await (await Socket.join(relay, page.docId, token)).type(page.pageId, 'confidential', ' indeed');

    assert(!relay.log.includes(token) && !relay.log.includes('confidential'));
  });
});

describe("an outside issuer's tokens", () => {
  const refused = {
    'another issuer': { iss: 'https://other.example.org' },
    'another audience': { aud: 'other' },
    'an expiry over a minute ago': { iat: now() - 500, exp: now() - 90 },
    'a start in the future': { iat: now() + 600 },
    'a life over 90 days': { exp: now() + 91 * 86_400 },
    'an unknown key': { kid: 'k9' },
    'an empty wsp': { wsp: [] },
    'an unknown role': { role: 'admin' },
    ...Object.fromEntries(['sub', 'exp', 'iat', 'jti', 'aud', 'iss'].map((claim) => [`no ${claim}`, { [claim]: undefined }])),
  };
  for (const [name, claims] of Object.entries(refused)) {
    test(`one with ${name} is refused, before any upgrade`, async () => {
      const token = await issuer.sign('ana', claims);
      assert.deepEqual([await statusFor(token), await upgradeStatus('any', token)], [401, 401]);
    });
  }

  test('a good one counts, unless its signature is missing or for other claims', async () => {
    const [good, other] = [await issuer.sign('ana', { aud: ['x', 'docushark-relay'] }), await issuer.sign('bo')];
    assert.equal(await statusFor(good), 200);
    assert.equal(await statusFor(good.replace(/[^.]+$/, other.split('.')[2])), 401);
    assert.equal(await statusFor(new UnsecuredJWT(decodeJwt(good)).encode()), 401);
  });

  test('one for another workspace or region is forbidden', async () => {
    for (const claims of [{ workspace: 'other' }, { region: 'mars' }]) {
      const token = await issuer.sign('ana', claims);
      const socket = await Socket.open(relay.socketUrl);
      socket.send(jsonFrame(AUTH, token));
      assert.deepEqual(await socket.json(AUTH_RESPONSE), { success: false, error: 'forbidden' });
      assert.deepEqual([await statusFor(token), await upgradeStatus('any', token)], [401, 403]);
    }
  });

  test('a key-server outage means retry, and known keys keep working through it', async () => {
    const flaky = await Issuer.start();
    const own = await Relay.start({ env: flaky.env });
    assert.equal(await statusFor(await flaky.sign('ana'), own), 200);
    await flaky.addKey('k2');
    flaky.isDown = true;
    const rotated = await flaky.sign('ana', { kid: 'k2' });

    await until(async () => (await statusFor(rotated, own)) === 503);
    assert.equal(await upgradeStatus('any', rotated, own), 503);
    assert.equal(await statusFor(await flaky.sign('bo'), own), 200);
    flaky.isDown = false;
    await until(async () => (await statusFor(rotated, own)) === 200);
    assert.equal(flaky.requests.length, 3);
  });

  test('a socket closes when its token expires, unless it has shown a fresh one', async () => {
    const page = await agent.page('a');
    const token = await issuer.sign('ana', { iat: now() - 100, exp: now() - 57 });
    const [lapsed, renewed] = await Promise.all([0, 1].map(() => Socket.join(relay, page.docId, token, { dialect: 'DocuShark' })));
    renewed.send(jsonFrame(AUTH, await issuer.sign('ana')));

    assert.deepEqual(await lapsed.closed, { code: 1013, reason: 'ERR_NOT_AUTHENTICATED' });
    await renewed.type(page.pageId, 'a', 'b');
    assert.equal(await page.html(), '<p>ab</p>');
  });

  test('a pushed revocation stops an open socket from writing, and outlives a restart', async () => {
    const page = await agent.page('a');
    const token = await issuer.sign('ana', { jti: 'pushed' });
    const socket = await Socket.join(relay, page.docId, token);
    const push = async (bearer) => {
      const body = JSON.stringify({ revocations: [{ jti: 'pushed', revoked_at: new Date().toISOString() }] });
      const headers = { authorization: `Bearer ${bearer}` };
      return (await fetch(`${relay.url}/api/v1/internal/revoke`, { method: 'POST', headers, body })).status;
    };

    assert.deepEqual([await push('wrong'), await push('push-secret')], [401, 204]);
    socket.prose(page.pageId).delete(0);
    await socket.closed;
    await relay.restart();
    assert.deepEqual([await statusFor(token), await page.html()], [401, '<p>a</p>']);
  });

  test('revocations are polled for', async () => {
    const env = { ...issuer.env, RELAY_REVOCATION_POLLING_URL: `${issuer.url}/revoked`, RELAY_REVOCATION_POLLING_BEARER: 'b' };
    const own = await Relay.start({ env, settings: '[auth]\nrevocation_polling_interval_seconds = 1' });
    const token = await issuer.sign('ana', { jti: 'polled' });
    assert.equal(await statusFor(token, own), 200);
    issuer.revoked.push('polled');

    await until(async () => (await statusFor(token, own)) === 401);
    const poll = issuer.requests.find((request) => request.url.startsWith('/revoked?since='));
    assert.equal(poll.headers.authorization, 'Bearer b');
  });
});

describe('permissions', () => {
  test("a member neither lists, reads, joins nor deletes a colleague's document", async () => {
    const [anas, bos] = await Promise.all(['ana', 'bo'].map((name) => issuer.sign(name, { role: 'member' })));
    const [{ docId }, bo] = [await (await relay.agent(anas)).page('Private'), await relay.agent(bos)];

    assert.deepEqual((await bo.call('list_documents')).documents, []);
    assert.match(await bo.refusal('get_prose', { docId }), /^ERR_VIEW_FORBIDDEN/);
    assert.match(await bo.refusal('set_prose', { docId, content: 'x' }), /^ERR_EDIT_FORBIDDEN/);
    assert.match(await bo.refusal('delete_document', { docId }), /^ERR_DELETE_FORBIDDEN/);
    assert.equal(await upgradeStatus(docId, bos), 403);
    assert.match((await agent.call('get_prose', { docId })).pages[0].content, /Private/);
  });

  test('a viewer stays connected through its sync reply, and a real edit is refused visibly', async () => {
    const open = await Relay.start({ env: { RELAY_ENFORCE_PRIVATE_DOCS: 'off' } });
    const page = await (await open.agent()).page('Gone');
    await page.write('Read me');
    const token = await open.token('vi', '--role', 'viewer');
    for (const dialect of DIALECTS) {
      const first = await Socket.join(open, page.docId, token, { dialect });
      await first.close();
      const viewer = await Socket.join(open, page.docId, token, { dialect, ydoc: first.ydoc });
      assert.deepEqual(viewer.errors, []);
      await viewer.type(page.pageId, 'me', ' not');
      assert.match(viewer.errors[0], /^ERR_EDIT_FORBIDDEN/);
    }
    assert.equal(await page.html(), '<p>Read me</p>');
    assert.match(await (await open.agent(token)).refusal('create_document'), /^ERR_EDIT_FORBIDDEN/);
  });

  test("in shared tenancy, workspaces never see each other's documents, even under one id", async () => {
    const shared = await Relay.start({ args: ['serve', '--tenancy', 'shared'], env: { ...issuer.env, RELAY_REVOCATION_BEARER: 'b' } });
    const tokens = await Promise.all(['red', 'blue'].map((workspace) => issuer.sign('ana', { workspace })));
    const { docId, pageId } = await (await shared.agent(tokens[0])).page('Red');

    assert.match(await (await shared.agent(tokens[1])).refusal('get_prose', { docId }), /not found/);
    assert.deepEqual((await Socket.join(shared, docId, tokens[1])).lines(pageId), []);
  });
});

test('a request with no token is told where to get one', async () => {
  const response = await relay.post(ping, { token: '' });
  const [, url] = response.headers.get('www-authenticate').match(/^Bearer resource_metadata="([^"]+)"/);
  const expected = { resource: relay.mcpUrl, authorization_servers: [issuer.name], bearer_methods_supported: ['header'] };

  assert.equal(response.status, 401);
  for (const at of [url, url.replace(/\/mcp$/, '')]) assert.deepEqual(await (await fetch(at)).json(), expected);
  const proxied = await (await fetch(url, { headers: { 'x-forwarded-proto': 'https' } })).json();
  assert.match(proxied.resource, /^https:/);
});
