// Signing in, and being shut out, when each request meets another pod.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { launch } from './support/browser.js';
import { makeCertificate, serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { freePort, podVariables, startBalancer, startPostgres, startRedis } from './support/services.js';
import { liveAConnection } from './support/sign-in.js';
import { Socket } from './support/socket.js';
import { App, Visitor } from './support/visitor.js';

const [postgres, redis, port, tls] = await Promise.all([startPostgres(), startRedis(), freePort(), makeCertificate()]);
const env = { ...podVariables(postgres, redis), RELAY_PUBLIC_URL: `http://127.0.0.1:${port}`, SSL_CERT_FILE: tls.certificate };
const pods = await Promise.all([0, 1, 2].map(() => Relay.start({ env, settings: '[oauth]\nclient_hosts = ["localhost"]' })));
const balancer = Object.assign(await startBalancer(pods, port), { user: (...args) => pods[0].user(...args) });
const [ana, admin] = [await Visitor.add(balancer, 'ana', '--role', 'owner'), await pods[0].agent(await pods[0].token('admin'))];

test('the official client lives a whole connection through a round-robin balancer, as either kind of client', async () => {
  const metadata = () => ({ client_id: `${publisher}/client`, client_name: 'Official client', redirect_uris: ['http://127.0.0.1/callback'] });
  const publisher = await serve((_, response) => response.end(JSON.stringify(metadata())), tls);
  const browser = await launch();

  assert.match(await liveAConnection(browser, balancer.mcpUrl, 'ana'), /^dsapp_/);
  assert.equal(await liveAConnection(browser, balancer.mcpUrl, 'ana', `${publisher}/client`), `${publisher}/client`);
});

test('five refreshes at once, on all pods, get one pair, and of five uses of a code none survives', async () => {
  const [app, five] = [await App.register(balancer), [0, 1, 2, 0, 1]];
  const tokens = await app.connect(ana);
  const pairs = await Promise.all(five.map((at) => app.refresh(tokens, {}, pods[at].url)));
  pairs.forEach((pair) => assert.deepEqual(pair, pairs[0]));
  for (const pod of pods) assert.equal(await pod.statusFor(pairs[0].access_token), 200);

  const { code } = await app.approved(ana);
  const answers = await Promise.all(five.map(() => app.redeem(code)));
  for (const answer of answers) assert.equal(answer.error ?? (await app.refresh(answer)).error, 'invalid_grant');
});

test('guesses are counted across pods', async () => {
  const answers = await Promise.all(Array.from({ length: 15 }, () => new Visitor(balancer).signIn('target', 'wrong')));
  assert.equal(answers.filter(({ status }) => status === 403).length, 10);
});

for (const [what, end] of Object.entries({
  token: (name) => pods[0].revoke(name),
  share: (user, docId) => admin.call('share_document', { docId, user, permission: 'none' }),
  member: (name) => ana.visit('/account', { action: 'remove', name }),
})) {
  test(`revoking a ${what} closes its silent sockets on every pod within 5 seconds`, async (context) => {
    const [{ docId }, visitor] = [await admin.page('Secret'), await Visitor.add(balancer, what)];
    const token = what === 'member' ? '' : await pods[0].token(what, '--role', 'member');
    await admin.call('share_document', { docId, user: what, permission: 'edit' });
    const byCookie = (pod) => Socket.open(`${pod.socketUrl}/${docId}`, { headers: { cookie: visitor.cookie, origin: balancer.url } });
    const sockets = await Promise.all(pods.map((pod) => (token ? Socket.join(pod, docId, token) : byCookie(pod))));
    await end(what, docId);
    const since = Date.now();

    for (const { closed } of sockets) assert.match((await closed).reason, what === 'share' ? /VIEW_FORBIDDEN/ : /NOT_AUTHENTICATED/);
    context.diagnostic(`closed after ${Date.now() - since} ms`);
    assert(Date.now() - since < 5000);
  });
}
