// People: their accounts, invitations and sessions, and the editors that they connect.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { decodeJwt } from 'jose';

import { launch } from './support/browser.js';
import { Issuer } from './support/issuer.js';
import { serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { Socket, refusedUpgrade } from './support/socket.js';
import { App, PASSWORD, Visitor, post } from './support/visitor.js';
import { until } from './support/wait.js';

const [relay, browser] = [await Relay.start({ env: { RELAY_TENANCY_MODE: 'shared' } }), await launch()];
const owner = await Visitor.add(relay, 'olga', '--role', 'owner');
const linkIn = (text) => text.match(/http:\S+\/join\?invitation=[\w-]+/)?.[0];
const invite = async (name, role = 'member', by = owner) => linkIn((await by.visit('/account', { action: 'invite', name, role })).html);
const accept = (link, name, password = PASSWORD) => new Visitor(relay).visit(link, { name, password });

test('in Chromium, the printed link makes the owner, who invites someone and ends an app', async () => {
  const own = await Relay.start();
  const [link, tab, guest] = [linkIn(own.banner), await browser.newPage(), await browser.newPage()];
  await tab.goto(link);
  await tab.getByLabel('Name').fill(' Ana ');
  await tab.getByLabel('New password').fill(PASSWORD);
  await tab.getByRole('button', { name: 'Continue' }).click();
  await tab.waitForURL('**/d/*');
  await tab.goto(`${own.url}/account`);
  await tab.getByPlaceholder('Name or email').fill('bo@example.org');
  await tab.getByRole('button', { name: 'Invite' }).click();
  await guest.goto(await tab.getByText('/join?').textContent());
  await guest.getByLabel('New password').fill(PASSWORD);
  await guest.getByRole('button', { name: 'Continue' }).click();
  await guest.waitForURL('**/d/*');
  assert.equal(await own.user(['list']), 'owner\tana\nmember\tbo@example.org');

  const ana = new Visitor(own);
  await ana.signIn('ana');
  const { access_token } = await (await App.register(own)).connect(ana);
  await tab.goto(`${own.url}/account`);
  await tab.getByRole('button', { name: 'Disconnect' }).click();
  await until(async () => (await own.statusFor(access_token)) === 401);

  assert.equal((await ana.visit(link, { name: 'eve', password: PASSWORD })).status, 400);
  await own.restart();
  assert.equal(linkIn(own.banner), undefined);
});

describe('passwords', () => {
  test('one is read from a file as people save them, and only its Argon2 hash is stored', async () => {
    await relay.user(['add', 'Pia'], `\uFEFF${PASSWORD} é\r\n\r\n`);
    const visitor = new Visitor(relay);
    assert.equal((await visitor.signIn('PIA', `${PASSWORD} é`)).location, '/');

    const files = readdirSync(join(relay.directory, 'data')).filter((name) => name.startsWith('remora.db'));
    const stored = files.map((name) => readFileSync(join(relay.directory, 'data', name), 'latin1')).join('');
    assert.match(stored, /\$argon2id\$/);
    for (const secret of [PASSWORD, ...visitor.cookies.values()]) assert(!stored.includes(secret));
  });

  test('bad names, short passwords and taken names are refused with the rule', async () => {
    await assert.rejects(relay.user(['add', 'a b'], PASSWORD), /A name has/);
    await assert.rejects(relay.user(['add', 'new'], 'short'), /A password has 8/);
    await assert.rejects(relay.user(['add', 'OLGA'], PASSWORD), /already an account called olga/);
    await assert.rejects(relay.user(['reset', 'nobody']), /no member called nobody/);
  });

  test('guesses are throttled, and do not tell which names exist', async () => {
    await relay.user(['add', 'target'], PASSWORD);
    const guesser = new Visitor(relay);
    const answers = await Promise.all(Array.from({ length: 14 }, (_, at) => guesser.signIn('target', 'wrong', { 'x-forwarded-for': `192.0.2.${at}` })));

    assert.equal(answers.filter(({ status }) => status === 403).length, 10);
    assert.equal((await guesser.signIn('target')).status, 429);
    assert.equal((await guesser.signIn('absent', 'wrong')).html.replace('absent', 'target'), answers.find(({ status }) => status === 403).html);
  });

  test('a reset, by command or by link, or a change, ends every other session and app', async () => {
    const rita = await Visitor.add(relay, 'rita');
    const { access_token } = await (await App.register(relay)).connect(rita);
    await relay.user(['reset', 'rita'], 'second password');
    await until(async () => !(await rita.isSignedIn()));
    assert.deepEqual([await relay.statusFor(access_token), (await rita.signIn('rita')).status], [401, 403]);

    const link = await relay.user(['reset', 'rita']);
    assert.equal((await rita.visit(link, { name: 'rita', password: 'short' })).status, 400);
    assert.equal((await rita.visit(link, { name: 'rita', password: 'third password' })).status, 303);
    assert.equal((await accept(link, 'rita')).status, 400);

    const earlier = Object.assign(new Visitor(relay), { cookies: new Map(rita.cookies) });
    const change = (current) => rita.visit('/account', { action: 'change-password', current, new: PASSWORD });
    assert.deepEqual([(await change('wrong')).status, (await change('third password')).status], [403, 303]);
    assert.deepEqual([await rita.isSignedIn(), await earlier.isSignedIn()], [true, false]);
  });
});

describe('sessions', () => {
  test('signing in leads only to our own pages', async () => {
    for (const [at, next] of ['//evil.test', '/\\evil.test', 'https://evil.test', '/\t/evil.test', '/a\r\nset-cookie: a=b', '/device?a=b'].entries()) {
      await relay.user(['add', `next${at}`], PASSWORD);
      const { location } = await new Visitor(relay).visit(`/sign-in?${new URLSearchParams({ next })}`, { name: `next${at}`, password: PASSWORD });
      assert.equal(location, next.startsWith('/device') ? next : '/');
    }
  });

  test('a cookie is hidden from scripts, and writes and opens a socket only from our own origin', async () => {
    const { docId } = await (await relay.agent()).page('Hi');
    assert.match((await new Visitor(relay).signIn('olga')).headers.get('set-cookie'), /HttpOnly; SameSite=Lax/);
    for (const origin of ['http://127.0.0.1:1', 'null', '']) {
      for (const path of ['/account', '/sign-out', '/sign-in', '/device', '/join']) {
        assert.equal((await owner.visit(path, { action: 'agents-off' }, { origin })).status, 403);
      }
      assert.match(String((await refusedUpgrade(`${relay.socketUrl}/${docId}`, { headers: { cookie: owner.cookie, origin } }))[0]), /40[13]/);
    }
    assert.equal((await relay.post({}, { token: '', headers: { cookie: owner.cookie } })).status, 401);
    await (await Socket.open(`${relay.socketUrl}/${docId}`, { headers: { cookie: owner.cookie, origin: relay.url } })).sync();
  });

  test('signing out ends the session itself, and not only its cookie', async () => {
    const visitor = await Visitor.add(relay, 'sam');
    const kept = new Map(visitor.cookies);
    await visitor.visit('/sign-out', {});
    assert.equal(await Object.assign(visitor, { cookies: kept }).isSignedIn(), false);
  });
});

describe('members', () => {
  test('an invitation works once, for its name, and for as long as its inviter is an owner', async () => {
    const [link, deputy] = [await invite('ivy', 'viewer'), await Visitor.add(relay, 'deputy', '--role', 'owner')];
    assert.match((await accept(link, 'other')).html, /is for ivy/);
    const answers = await Promise.all([accept(link, 'ivy'), accept(link, 'ivy', 'another password')]);
    assert.equal(answers.filter(({ status }) => status === 303).length, 1);
    assert.match(await relay.user(['list']), /viewer\tivy/);

    const orphan = await invite('accomplice', 'owner', deputy);
    await owner.visit('/account', { action: 'set-role', name: 'deputy', role: 'member' });
    assert.deepEqual([(await accept(orphan, 'accomplice')).status, await deputy.isSignedIn()], [400, false]);
  });

  test('an account joins a second workspace with its own password, and consents for either', async () => {
    const [wes, link] = [await Visitor.add(relay, 'wes'), await relay.user(['add', 'wes', '--workspace', 'blue', '--role', 'owner'])];
    assert.equal((await accept(link, 'wes', 'a new password')).status, 403);
    assert.equal((await accept(link, 'wes')).status, 303);

    const { access_token } = await (await App.register(relay)).connect(wes, { workspace: 'blue' });
    assert.deepEqual(decodeJwt(access_token).wsp, [{ id: 'blue', role: 'owner', region: 'default' }]);
    await wes.visit('/account', { action: 'switch-workspace', workspace: 'blue' });
    assert.match((await wes.visit('/account')).html, /owner of blue/);
    assert.equal((await owner.visit('/account', { action: 'switch-workspace', workspace: 'blue' })).status, 403);
  });

  test("only an owner manages the workspace, nobody ends another's app, and the last owner stays", async () => {
    const [max, { access_token }] = [await Visitor.add(relay, 'max'), await (await App.register(relay)).connect(owner)];
    for (const action of ['invite', 'set-role', 'remove', 'agents-on', 'agents-off']) {
      assert.equal((await max.visit('/account', { action, name: 'max', role: 'owner' })).status, 403, action);
    }
    await max.visit('/account', { action: 'disconnect', id: decodeJwt(access_token).sid });

    assert.equal(await relay.statusFor(access_token), 200);
    assert.doesNotMatch((await max.visit('/account')).html, /olga/);
    await assert.rejects(relay.user(['remove', 'olga']), /only owner/);
    await assert.rejects(relay.user(['role', 'olga', 'viewer']), /only owner/);
  });

  test('a code that was given before a removal is worth nothing after it', async () => {
    const [leo, app] = [await Visitor.add(relay, 'leo'), await App.register(relay)];
    const { code } = await app.approved(leo);
    await owner.visit('/account', { action: 'remove', name: 'leo' });

    assert.equal((await app.redeem(code)).error, 'invalid_grant');
    assert.match((await leo.signIn('leo')).html, /not a member/);
  });
});

describe('the device flow', () => {
  const start = () => post(`${relay.url}/api/v1/auth/device/code`, '{"client_id":"docushark-desktop"}');
  const poll = ({ device_code }) => post(`${relay.url}/api/v1/auth/device/token`, JSON.stringify({ device_code }));
  const answer = (user_code, decision) => owner.visit('/device', { user_code, decision, workspace: 'default', access: 'write' });

  test('an editor waits, and then gets a JWT that opens its socket, once', async () => {
    const [flow, page] = [await start(), await (await relay.agent()).page('Hi')];
    assert.deepEqual([(await poll(flow)).error, (await poll(flow)).error], ['authorization_pending', 'slow_down']);
    assert((await owner.visit(flow.verification_uri_complete)).html.includes(flow.user_code));
    await answer(flow.user_code.toLowerCase().replace('-', ' '), 'approve');

    const { token, expires_at, relay_url } = await poll(flow);
    const { sub, wsp, exp } = decodeJwt(token);
    assert.deepEqual([sub, wsp[0].role, exp, relay_url], ['olga', 'owner', expires_at, relay.url]);
    assert.deepEqual((await Socket.join(relay, page.docId, token, { dialect: 'DocuShark' })).lines(page.pageId), ['Hi']);
    assert.equal((await poll(flow)).error, 'expired_token');
  });

  test('a no is final, and a wrong code is refused', async () => {
    const flow = await start();
    await answer(flow.user_code, 'deny');

    for (const code of [flow.user_code, 'BBBB-BBBB']) assert.equal((await answer(code, 'approve')).status, 400);
    assert.equal((await poll(flow)).error, 'access_denied');
  });
});

describe('an OpenID Connect provider', async () => {
  const keys = await Issuer.start();
  let [asked, user, forged] = [];
  const url = await serve(async (request, response) => {
    const send = (answer) => response.end(JSON.stringify(answer));
    if (request.url === '/userinfo') return send({ sub: 'u1', email_verified: true, ...user });
    if (request.url !== '/token') {
      return send({ issuer: url, jwks_uri: `${keys.url}/jwks`, ...Object.fromEntries(['authorization', 'token', 'userinfo'].map((it) => [`${it}_endpoint`, `${url}/${it}`])) });
    }
    const verifier = new URLSearchParams((await request.toArray()).join('')).get('code_verifier');
    const isOurs = request.headers.authorization === `Basic ${btoa('remora:secret')}`;
    if (!isOurs || createHash('sha256').update(verifier).digest('base64url') !== asked.code_challenge) return response.writeHead(400).end();
    send({ access_token: 'a', id_token: await keys.sign('u1', { iss: url, aud: 'remora', nonce: asked.nonce, ...forged }) });
  });
  const variables = { ISSUER: url, CLIENT_ID: 'remora', CLIENT_SECRET: 'secret', MEMBER_DOMAINS: 'Example.org' };
  const own = await Relay.start({ env: Object.fromEntries(Object.entries(variables).map(([name, value]) => [`RELAY_PROVIDER_${name}`, value])) });

  /** Follows the provider's button on a page, and returns whether that signed anyone in. */
  async function trip(info, { page = '/sign-in', claims, returning } = {}) {
    const visitor = new Visitor(own);
    const { location } = await visitor.visit((await visitor.visit(page)).html.match(/href="(\/sign-in\/provider[^"]+)"/)[1]);
    [asked, user, forged] = [Object.fromEntries(new URL(location).searchParams), info, claims];
    await (returning ?? visitor).visit(`${asked.redirect_uri}?code=c&state=${asked.state}`);
    return (returning ?? visitor).isSignedIn();
  }

  test('the founder, colleagues and invited guests get in, and a removed colleague does not', async () => {
    assert(await trip({ email: 'Ana@example.org' }, { page: linkIn(own.banner) }));
    assert(await trip({ email: 'bo@example.org' }));
    assert(await trip({ email: 'cy@guest.test' }, { page: await own.user(['add', 'cy@guest.test', '--role', 'viewer']) }));
    assert(await trip({ email: 'cy@guest.test' }));
    assert.equal(await own.user(['list']), 'owner\tana@example.org\nmember\tbo@example.org\nviewer\tcy@guest.test');

    await own.user(['remove', 'bo@example.org']);
    assert(!(await trip({ email: 'bo@example.org' })));
  });

  test('strangers, unverified addresses, foreign tokens and other browsers do not', async () => {
    await own.user(['add', 'local@example.org'], PASSWORD);
    const email = 'di@example.org';
    for (const [info, options] of [
      [{ email: 'eve@notexample.org' }],
      [{ email: 'eve@guest.test' }, { page: await own.user(['add', 'invited@guest.test']) }],
      [{ email: 'local@example.org' }],
      [{ email, email_verified: false }],
      [{ email, sub: 'u2' }],
      ...[{ nonce: 'other' }, { aud: 'other' }, { iss: 'https://other.test' }].map((claims) => [{ email }, { claims }]),
      [{ email }, { returning: new Visitor(own) }],
    ]) {
      assert(!(await trip(info, options)), JSON.stringify([info, options]));
    }
    assert(await trip({ email }));
  });
});
