// The relay as an OAuth server.

import assert from 'node:assert/strict';
import { get } from 'node:http';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { createRemoteJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from 'jose';
import * as oauth from 'oauth4webapi';

import { launch } from './support/browser.js';
import { makeCertificate, serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { fillSignIn, liveAConnection } from './support/sign-in.js';
import { refusedUpgrade } from './support/socket.js';
import { App, Visitor, post } from './support/visitor.js';
import { until } from './support/wait.js';

const [tls, browser, published] = [await makeCertificate(), await launch(), new Map()];
const publisher = await serve((request, response) => published.get(request.url)(response), tls);
const pinned = `{ client_id = "${publisher}/pinned", client_name = "Pinned", redirect_uris = ["http://127.0.0.1/callback"] }`;
const relay = await Relay.start({
  env: { SSL_CERT_FILE: tls.certificate, RUST_LOG: 'trace' },
  settings: `[oauth]\nclient_hosts = ["localhost"]\npinned_clients = [${pinned}]`,
});
const [ana, app] = [await Visitor.add(relay, 'ana', '--role', 'owner'), await App.register(relay)];
const json = async (url) => (await fetch(url)).json();
const errorOf = ({ status, error }) => `${status} ${error}`;

/** Publishes a client's metadata document, and returns its address. */
function publish(path, more) {
  const document = { client_id: publisher + path, client_name: 'Official client', redirect_uris: ['http://127.0.0.1/callback'], ...more };
  published.set(path, (response) => response.end(JSON.stringify(document)));
  return publisher + path;
}

/** A relay of its own, with a person and an app. */
async function cast(settings) {
  const own = await Relay.start({ settings });
  return [own, await Visitor.add(own, 'ana'), await App.register(own)];
}

describe('real clients', () => {
  test('the official client, given only the address, registers, signs in, calls, refreshes and revokes', async () => {
    assert.match(await liveAConnection(browser, relay.mcpUrl.replace('127.0.0.1', 'localhost'), 'Ana'), /^dsapp_/);
  });

  test('so it does with a metadata document', async () => {
    assert.equal(await liveAConnection(browser, relay.mcpUrl, 'ana', publish('/official')), `${publisher}/official`);
  });

  test('oauth4webapi completes the flow, and accepts every answer', async () => {
    const [options, resource, none] = [{ [oauth.allowInsecureRequests]: true }, new URL(relay.mcpUrl), oauth.None()];
    const protection = await oauth.processResourceDiscoveryResponse(resource, await oauth.resourceDiscoveryRequest(resource, options));
    const issuer = new URL(protection.authorization_servers[0]);
    const server = await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, { algorithm: 'oauth2', ...options }));
    const registering = oauth.dynamicClientRegistrationRequest(server, { redirect_uris: [app.redirect] }, options);
    const client = await oauth.processDynamicClientRegistrationResponse(await registering);
    const [own, state] = [new App(relay, client.client_id), oauth.generateRandomState()];
    const answer = oauth.validateAuthResponse(server, client, new URLSearchParams(await own.approved(ana, { state, resource })), state);
    const redeeming = oauth.authorizationCodeGrantRequest(server, client, none, answer, app.redirect, own.verifier, options);
    const first = await oauth.processAuthorizationCodeResponse(server, client, await redeeming);
    const refreshing = oauth.refreshTokenGrantRequest(server, client, none, first.refresh_token, options);
    const { access_token, expires_in } = await oauth.processRefreshTokenResponse(server, client, await refreshing);

    assert.deepEqual([await relay.statusFor(access_token), expires_in], [200, 3600]);
    await oauth.processRevocationResponse(await oauth.revocationRequest(server, client, none, access_token, options));
    assert.deepEqual([await relay.statusFor(access_token), await relay.statusFor(first.access_token)], [401, 401]);
  });

  test("in Chromium, Approve reaches an app's own scheme, and its name stays text", async () => {
    const name = '<img src=x onerror="document.title=1"></bdi>&amp;';
    const [own, tab] = [await App.register(relay, { redirect: 'testapp://host/callback', name: `${name}\u202e` }), await browser.newPage()];
    await tab.goto(own.authorizeUrl());
    await fillSignIn(tab, 'ana');

    assert.equal(await tab.getByRole('heading', { name: 'Connect' }).textContent(), `Connect ${name}?`);
    const [request] = await Promise.all([tab.waitForRequest(/^testapp:/), tab.getByRole('button', { name: 'Approve' }).click({ noWaitAfter: true })]);
    assert.equal((await own.redeem(new URL(request.url()).searchParams.get('code'))).status, 200);
    assert.doesNotMatch((await ana.visit('/account')).html, /<img/);
  });

  test('another page can neither frame the consent page nor post to it', async () => {
    const form = `<form method="post" action="${app.authorizeUrl()}"><input name="workspace" value="default"><button name="decision" value="approve">Win</button></form>`;
    const other = await serve((_, response) => response.setHeader('content-type', 'text/html').end(`<iframe src="${app.authorizeUrl()}"></iframe>${form}`));
    const tab = await browser.newPage();
    await tab.goto(app.authorizeUrl());
    await fillSignIn(tab, 'ana');
    await tab.getByRole('button', { name: 'Approve' }).waitFor();
    await tab.goto(other);

    assert.match(tab.frames()[1].url(), /^chrome-error:/);
    await tab.getByRole('button', { name: 'Win' }).click();
    await tab.getByText('This form works only on').waitFor();
  });
});

describe('discovery', () => {
  test('the 401 names the scope and the metadata, which is in both places and has no null', async () => {
    const response = await relay.post({}, { token: '' });
    const metadata = `${new URL(relay.mcpUrl).origin}/.well-known/oauth-protected-resource`;
    const documents = await Promise.all([metadata, `${metadata}/mcp`, `${relay.url}/.well-known/oauth-authorization-server`].map(json));

    assert.equal(response.headers.get('www-authenticate'), `Bearer resource_metadata="${metadata}/mcp", scope="docshark"`);
    assert.deepEqual(await response.json(), { error: 'invalid_token' });
    assert.deepEqual(documents[0], documents[1]);
    assert.deepEqual([documents[0].resource, documents[0].authorization_servers], [relay.mcpUrl, [documents[2].issuer]]);
    assert.doesNotMatch(JSON.stringify(documents), /null/);
  });

  test('a browser client gets through its preflight, and can read the challenge', async () => {
    const origin = 'http://localhost:6274';
    const asked = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization,mcp-protocol-version,mcp-method,mcp-name' };
    for (const url of [relay.mcpUrl, `${relay.url}/oauth/token`]) {
      const { ok, headers } = await fetch(url, { method: 'OPTIONS', headers: { origin, ...asked } });
      assert.deepEqual([ok, headers.get('access-control-allow-credentials')], [true, null]);
      assert.match(headers.get('access-control-allow-headers'), /mcp-name/);
    }
    assert.match((await relay.post({}, { token: '', headers: { origin } })).headers.get('access-control-expose-headers'), /www-authenticate/i);
  });

  test('forged headers change no issuer or address', async () => {
    const own = await Relay.start({ env: { RELAY_PUBLIC_URL: 'https://relay.example.org', RELAY_MCP_EXPOSE: 'public', RELAY_ALLOWED_HOSTS: 'forged.test' } });
    const headers = { host: 'forged.test', 'x-forwarded-host': 'forged.test', 'x-forwarded-proto': 'http', forwarded: 'host=forged.test' };
    for (const path of ['/mcp', '/.well-known/oauth-protected-resource', '/.well-known/oauth-authorization-server', '/account']) {
      const response = await new Promise((resolve) => get(own.url + path, { headers }, resolve));
      const text = JSON.stringify(response.headers) + (await response.toArray()).join('');
      assert.match(text, path === '/account' ? /"location":"\/sign-in/ : /https:\/\/relay.example.org/);
      assert.doesNotMatch(text, /forged/);
    }
  });
});

describe('clients', () => {
  const register = (metadata) => post(`${relay.url}/oauth/register`, JSON.stringify(metadata));

  test('registration takes unknown fields, and refuses unsafe or oversized ones', async () => {
    const made = await register({ redirect_uris: ['cursor://a/b'], grant_types: ['authorization_code'], logo_uri: 7, token_endpoint_auth_method: 'client_secret_post' });
    assert.deepEqual([made.status, made.token_endpoint_auth_method], [201, 'none']);

    const unsafe = ['javascript:alert(1)', ' JavaScript:1', 'data:text/html,a', 'file:///a', 'http://example.org/', 'https://a.test/#b', 'https://u:p@a.test/', '/a'];
    for (const redirect_uris of [...unsafe.map((uri) => [uri]), [], [`https://a.test/${'a'.repeat(2048)}`], Array(11).fill(app.redirect)]) {
      assert.equal(errorOf(await register({ redirect_uris })), '400 invalid_redirect_uri', String(redirect_uris));
    }
    for (const metadata of [{ redirect_uris: [app.redirect], client_name: 'a'.repeat(121) }, {}, 'a'.repeat(10)]) {
      assert.equal(errorOf(await register(metadata)), '400 invalid_client_metadata');
    }
  });

  test('a loopback redirect may differ in its port and nothing else, for both kinds of client', async () => {
    for (const [at, host] of ['localhost', '127.0.0.1', '[::1]'].entries()) {
      const redirect = `http://${host}/callback`;
      for (const { id } of [await App.register(relay, { redirect }), { id: publish(`/port${at}`, { redirect_uris: [redirect] }) }]) {
        assert.equal((await new App(relay, id, `http://${host}:57470/callback`).connect(ana)).status, 200);
        for (const other of [`${redirect}/`, `${redirect}?a`, 'https://example.org/callback']) {
          const { status, location } = await ana.visit(new App(relay, id, other).authorizeUrl());
          assert.deepEqual([status, location], [400, null]);
        }
      }
    }
  });

  test('a document that prefers private_key_jwt counts only if it also offers none', async () => {
    const preference = { token_endpoint_auth_method: 'private_key_jwt' };
    const flexible = publish('/flexible', { ...preference, token_endpoint_auth_methods_supported: ['private_key_jwt', 'none'] });

    assert.equal((await new App(relay, flexible).connect(ana)).status, 200);
    assert.match((await ana.visit(new App(relay, publish('/strict', preference)).authorizeUrl())).html, /does not offer/);
  });

  test('a document that cannot be fetched gives way to a recent or pinned copy, or else to a retry', async () => {
    const [known, never] = [new App(relay, publish('/known')), new App(relay, `${publisher}/never`)];
    await known.connect(ana);
    for (const failure of [(response) => response.writeHead(403).end(), () => {}]) {
      published.set('/known', failure).set('/never', failure);
      const answers = await Promise.all([known, never].map((client) => ana.visit(client.authorizeUrl())));
      assert.deepEqual(answers.map(({ status }) => status), [200, 503]);
    }
    assert.equal((await new App(relay, `${publisher}/pinned`).connect(ana)).status, 200);
  });

  test("a document that redirects, is too large, is someone else's or is not public is refused", async () => {
    published.set('/moved', (response) => response.writeHead(302, { location: publish('/there', { client_id: `${publisher}/moved` }) }).end());
    for (const id of [`${publisher}/moved`, publish('/large', { padding: 'a'.repeat(5120) }), publish('/other', { client_id: `${publisher}/official` })]) {
      assert.equal((await ana.visit(new App(relay, id).authorizeUrl())).status, 400, id);
    }
    const [own, person] = await cast();
    assert.match((await person.visit(new App(own, publish('/private')).authorizeUrl())).html, /localhost is not a public address/);
  });
});

describe('authorization', () => {
  test('the longest state comes back intact, with the issuer, after a yes and after a no', async () => {
    const state = '&é +%"<'.repeat(146).padEnd(1024, '=');
    const { location } = await ana.visit(app.authorizeUrl({ state }), { decision: 'deny' });

    assert.deepEqual({ ...(await app.approved(ana, { state })), code: '' }, { code: '', state, iss: relay.url });
    assert.deepEqual(Object.fromEntries(new URL(location).searchParams), { error: 'access_denied', state, iss: relay.url });
  });

  test('every way of naming the resource binds to the one, and another origin is refused', async () => {
    const { origin } = new URL(relay.mcpUrl);
    for (const resource of [undefined, `${relay.mcpUrl}/`, origin, `${origin}/`, `${relay.mcpUrl}?tools=prose`]) {
      const { access_token } = await app.redeem((await app.approved(ana, { resource })).code, { resource });
      assert.equal(decodeJwt(access_token).aud, relay.mcpUrl);
    }
    const resource = 'https://other.example.org/mcp';
    assert.equal((await app.approved(ana, { resource })).error, 'invalid_target');
    assert.equal(errorOf(await app.redeem((await app.approved(ana)).code, { resource })), '400 invalid_target');
  });

  test('a request without S256 gets no code, and sends nobody to another site unasked', async () => {
    const site = await App.register(relay, { redirect: 'https://site.test/callback' });
    for (const fault of [{ code_challenge: undefined }, { code_challenge_method: 'plain' }, { response_type: 'token' }, { state: 'a'.repeat(1025) }]) {
      assert.match((await app.approved(ana, fault)).error, /invalid_request|unsupported_response_type/);
      assert.equal((await ana.visit(site.authorizeUrl(fault))).location, null);
    }
  });

  test('a consent gives no more than it says, and opens no socket', async () => {
    const reader = await relay.agent((await app.connect(ana, { access: 'read', scope: 'docshark offline_access' })).access_token);
    const { status } = await ana.visit(app.authorizeUrl(), { decision: 'approve', workspace: 'other', access: 'write' });

    assert.match(await reader.refusal('create_document'), /^ERR_EDIT_FORBIDDEN/);
    assert.equal(status, 403);
    assert.equal((await refusedUpgrade(`${relay.socketUrl}/any?token=${(await app.connect(ana)).access_token}`))[0], 401);
  });
});

describe('tokens', () => {
  test('a code needs its client, address and verifier, and a replay ends what it gave', async () => {
    const [{ code }, other] = [await app.approved(ana), await App.register(relay)];
    for (const fault of [{ code_verifier: other.verifier }, { client_id: other.id }, { redirect_uri: 'http://127.0.0.1:1/callback' }]) {
      assert.equal(errorOf(await app.redeem(code, fault)), '400 invalid_grant');
    }
    const tokens = await app.redeem(code);
    assert.equal(await relay.statusFor(tokens.access_token), 200);

    assert.equal(errorOf(await app.redeem(code)), '400 invalid_grant');
    assert.deepEqual([await relay.statusFor(tokens.access_token), (await app.refresh(tokens)).error], [401, 'invalid_grant']);
  });

  test('a refresh that is refused spends nothing, and each refusal has its own error', async () => {
    const [own, person, client] = await cast('[oauth]\nrefresh_reuse_secs = 0');
    const tokens = await client.connect(person);
    for (const [fault, expected] of [
      [{ client_id: 'dsapp_unknown' }, '401 invalid_client'],
      [{ client_id: (await App.register(own)).id }, '400 invalid_grant'],
      [{ resource: 'https://other.example.org' }, '400 invalid_target'],
      [{ grant_type: 'password' }, '400 unsupported_grant_type'],
      [{ refresh_token: undefined }, '400 invalid_request'],
    ]) {
      assert.equal(errorOf(await client.refresh(tokens, fault)), expected);
    }
    assert.equal(errorOf(await post(`${own.url}/oauth/token`, '{}')), '400 invalid_request');
    assert.equal((await client.refresh(tokens)).status, 200);
  });

  test('a spent refresh token gets the same answer at first, and later ends the connection', async () => {
    const first = await app.connect(ana);
    assert.deepEqual(await app.refresh(first), await app.refresh(first));

    const [own, person, client] = await cast('[oauth]\nrefresh_reuse_secs = 1');
    const old = await client.connect(person);
    const next = await client.refresh(old);
    await until(async () => (await client.refresh(old)).error === 'invalid_grant');
    assert.deepEqual([await own.statusFor(next.access_token), (await client.refresh(next)).error], [401, 'invalid_grant']);
  });

  test('codes, access tokens and connections end when their time is up', async () => {
    const [own, person, client] = await cast('[oauth]\ncode_secs = 2\naccess_token_secs = 2');
    const [tokens, { code }] = [await client.connect(person), await client.approved(person)];
    await sleep(2100);
    assert.deepEqual([await own.statusFor(tokens.access_token), (await client.redeem(code)).error], [401, 'invalid_grant']);
    assert.equal((await client.refresh(tokens)).status, 200);

    const [, brief, briefClient] = await cast('[oauth]\nconnection_days = 0');
    assert.equal((await briefClient.refresh(await briefClient.connect(brief))).error, 'invalid_grant');
  });

  test('a new key signs nobody out, and the JWKS has both', async () => {
    const before = await app.connect(ana);
    await relay.command('rotate-key');
    const tokens = [before, await app.refresh(before)].map((it) => it.access_token);

    assert.notEqual(...tokens.map((token) => decodeProtectedHeader(token).kid));
    for (const token of tokens) {
      await jwtVerify(token, createRemoteJWKSet(new URL(`${relay.url}/.well-known/jwks.json`)), { issuer: relay.url, audience: relay.mcpUrl });
      assert.equal(await relay.statusFor(token), 200);
    }
    assert.deepEqual(Object.keys((await json(`${relay.url}/.well-known/jwks.json`)).keys[0]).toSorted(), ['alg', 'e', 'kid', 'kty', 'n', 'use']);
  });

  test('a token that was seen before is not checked again, and none is logged', async () => {
    const { access_token, refresh_token } = await app.connect(ana);
    const [tokens, before] = [[access_token, await relay.token('bot')], await relay.metric('token_checks_total')];
    for (const token of Array(10).fill(tokens).flat()) assert.equal(await relay.statusFor(token), 200);

    assert.equal((await relay.metric('token_checks_total')) - before, 2);
    for (const secret of [access_token, refresh_token, app.verifier, ...ana.cookies.values()]) assert(!relay.log.includes(secret));
  });
});

describe('limits', () => {
  test("an app's calls and changes are counted, in a batch too, and nobody else's", async () => {
    const [own, person, client] = await cast('[oauth]\ncalls_per_minute = 8\nchanges_per_minute = 1');
    const [{ access_token: token }, second] = [await client.connect(person), await client.connect(person)];
    const agent = await own.agent(token);
    await agent.page('One');
    assert.match(await agent.refusal('create_document'), /^ERR_CHANGE_LIMIT: This app may make 1 /);

    const response = await own.post(Array.from({ length: 8 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'ping' })), { token });
    assert.deepEqual([response.status, response.headers.get('retry-after'), await response.json()], [429, '60', { error: 'rate_limited' }]);
    assert.equal(await own.statusFor(second.access_token), 200);
  });

  test('each endpoint limits an address, which only a trusted proxy can state', async () => {
    const names = ['registrations_per_10_minutes', ...['token_requests', 'revocations', 'discoveries', 'anonymous_calls'].map((it) => `${it}_per_minute`)];
    const settings = `[oauth]\n${names.map((name) => `${name} = 1`).join('\n')}`;
    for (const RELAY_TRUSTED_PROXIES of ['', '127.0.0.1, 10.0.0.0/8']) {
      const own = await Relay.start({ settings, env: { RELAY_TRUSTED_PROXIES, RELAY_MCP_EXPOSE: 'public' } });
      for (const path of ['/oauth/register', '/oauth/token', '/oauth/revoke', '/mcp', '/.well-known/oauth-authorization-server']) {
        const method = path.includes('well-known') ? 'GET' : 'POST';
        const isLimited = async (hops) => (await fetch(own.url + path, { method, headers: { 'x-forwarded-for': hops } })).status === 429;
        const outcomes = [await isLimited('192.0.2.1'), await isLimited('192.0.2.9, 192.0.2.1, 10.1.1.1'), await isLimited('192.0.2.2')];
        assert.deepEqual(outcomes, [false, true, !RELAY_TRUSTED_PROXIES], path);
      }
    }
  });

  test('with agents off, /mcp answers 403 and consent is not offered, until they are on again', async () => {
    const [own, person, client] = await cast();
    const { access_token: token } = await client.connect(person);
    await own.command('agents', 'off');
    await until(async () => (await own.statusFor(token)) === 403);

    assert.deepEqual(await (await own.post({})).json(), { error: 'mako_off' });
    assert.doesNotMatch((await person.visit(client.authorizeUrl())).html, /Approve/);
    await own.command('agents', 'on');
    await until(async () => (await own.statusFor(token)) === 200);
  });
});
