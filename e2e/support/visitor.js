// A person at the relay's pages, and an app that they connect, with no browser or library in between.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';

export const PASSWORD = 'correct horse';

const formOf = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

export class Visitor {
  cookies = new Map();

  constructor(relay) {
    this.url = relay.url;
  }

  /** A new member, signed in. */
  static async add(relay, name, ...flags) {
    await relay.user(['add', name, ...flags], PASSWORD);
    const visitor = new Visitor(relay);
    assert.equal((await visitor.signIn(name)).status, 303);
    return visitor;
  }

  get cookie() {
    return Array.from(this.cookies, (pair) => pair.join('=')).join('; ');
  }

  /** Gets a page, or posts `fields` to it. Follows no redirect. */
  async visit(address, fields, headers) {
    const post = fields && { method: 'POST', body: formOf(fields) };
    const response = await fetch(new URL(address, this.url), {
      ...post,
      redirect: 'manual',
      headers: { cookie: this.cookie, ...(post && { origin: this.url }), ...headers },
    });
    for (const line of response.headers.getSetCookie()) this.cookies.set(...line.split(';')[0].split('='));
    return { status: response.status, headers: response.headers, location: response.headers.get('location'), html: await response.text() };
  }

  signIn(name, password = PASSWORD, headers = {}) {
    return this.visit('/sign-in', { name, password }, headers);
  }

  async isSignedIn() {
    return (await this.visit('/account')).status === 200;
  }
}

/** Posts a form, or JSON text, and returns the answer with its status. */
export async function post(url, body, headers) {
  const request = typeof body === 'string' ? { body, headers: { 'content-type': 'application/json', ...headers } } : { body: formOf(body), headers };
  const response = await fetch(url, { method: 'POST', ...request });
  return { status: response.status, ...(await response.json()) };
}

export class App {
  verifier = randomBytes(32).toString('base64url');

  constructor(relay, id, redirect = 'http://127.0.0.1/callback') {
    Object.assign(this, { url: relay.url, id, redirect });
  }

  static async register(relay, { redirect = 'http://127.0.0.1/callback', name = 'Test app' } = {}) {
    const { client_id } = await post(`${relay.url}/oauth/register`, JSON.stringify({ client_name: name, redirect_uris: [redirect] }));
    return new App(relay, client_id, redirect);
  }

  authorizeUrl(parameters) {
    const code_challenge = createHash('sha256').update(this.verifier).digest('base64url');
    const usual = { response_type: 'code', client_id: this.id, redirect_uri: this.redirect, code_challenge, code_challenge_method: 'S256' };
    return `${this.url}/oauth/authorize?${formOf({ ...usual, ...parameters })}`;
  }

  /** The parameters with which the app is called back after a yes. */
  async approved(visitor, { access = 'write', workspace = 'default', ...parameters } = {}) {
    const { location, html } = await visitor.visit(this.authorizeUrl(parameters), { decision: 'approve', workspace, access });
    assert(location, html);
    return Object.fromEntries(new URL(location).searchParams);
  }

  redeem(code, fields) {
    const usual = { grant_type: 'authorization_code', client_id: this.id, redirect_uri: this.redirect, code_verifier: this.verifier };
    return post(`${this.url}/oauth/token`, { ...usual, code, ...fields });
  }

  refresh({ refresh_token }, fields, url = this.url) {
    return post(`${url}/oauth/token`, { grant_type: 'refresh_token', client_id: this.id, refresh_token, ...fields });
  }

  /** Its tokens, after a yes. */
  async connect(visitor, choices) {
    return this.redeem((await this.approved(visitor, choices)).code);
  }
}
