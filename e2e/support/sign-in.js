// The official MCP client, given only an address, and a person who lets it in through Chromium.

import assert from 'node:assert/strict';

import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { Agent } from './agent.js';
import { serve } from './mock.js';
import { PASSWORD, post } from './visitor.js';
import { until } from './wait.js';

export async function fillSignIn(tab, name) {
  await tab.getByLabel('Name').fill(name);
  await tab.getByLabel('Password').fill(PASSWORD);
  await tab.getByRole('button', { name: 'Sign in' }).click();
}

/** Registers, signs in, consents, calls a tool, refreshes and revokes. Returns the client's id. */
export async function liveAConnection(browser, mcpUrl, name, clientMetadataUrl) {
  const [tab, saved] = [await browser.newPage(), {}];
  const redirectUrl = `${await serve((_, response) => response.end('Done'))}/callback`;
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: 'Official client', redirect_uris: [redirectUrl] },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    invalidateCredentials: () => void (saved.tokens = undefined),
    redirectToAuthorization: (url) => tab.goto(url.href),
  };
  const [transport, agent] = [() => new StreamableHTTPClientTransport(new URL(mcpUrl), { authProvider }), new Agent({ name: 'test', version: '1' })];
  const first = transport();
  await assert.rejects(new Agent({ name: 'test', version: '1' }).connect(first), UnauthorizedError);

  await fillSignIn(tab, name);
  await tab.getByRole('heading', { name: 'Connect Official client?' }).waitFor();
  await tab.getByText(redirectUrl).waitFor();
  await tab.getByRole('button', { name: 'Approve' }).click();
  await tab.waitForURL(`${redirectUrl}?*`);
  const answer = new URL(tab.url()).searchParams;
  await first.finishAuth(answer.get('code'));
  await agent.connect(transport());
  const page = await agent.page('Hello');

  const { refresh_token: spent } = Object.assign(saved.tokens, { access_token: 'stale' });
  assert.equal(await page.markdown(), 'Hello');
  assert.notEqual(saved.tokens.refresh_token, spent);

  const { revocation_endpoint } = await (await fetch(`${answer.get('iss')}/.well-known/oauth-authorization-server`)).json();
  assert.equal((await post(revocation_endpoint, { token: saved.tokens.refresh_token, client_id: saved.client.client_id })).status, 200);
  await until(() => page.markdown().then(() => false, (error) => error instanceof UnauthorizedError));
  await Promise.all([agent.close(), tab.close()]);
  return saved.client.client_id;
}
