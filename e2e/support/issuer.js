// An outside identity provider: it signs tokens, and publishes its keys and revocations.

import { randomUUID } from 'node:crypto';

import { SignJWT, exportJWK, generateKeyPair } from 'jose';

import { serve } from './mock.js';

export class Issuer {
  name = 'https://id.example.org';
  keys = new Map();
  revoked = [];
  requests = [];
  isDown = false;

  static async start() {
    const issuer = new Issuer();
    await issuer.addKey('k1');
    issuer.url = await serve((request, response) => issuer.#answer(request, response));
    issuer.env = { RELAY_JWT_ISSUER: issuer.name, RELAY_JWT_JWKS_URL: `${issuer.url}/jwks` };
    return issuer;
  }

  async addKey(kid) {
    const { privateKey, publicKey } = await generateKeyPair('RS256');
    this.keys.set(kid, { privateKey, jwk: { ...(await exportJWK(publicKey)), kid } });
  }

  /** A good token, but for what is overridden. */
  sign(sub, { role = 'owner', workspace = 'default', region = 'default', kid = 'k1', ...claims } = {}) {
    const iat = Math.floor(Date.now() / 1000);
    const usual = { iss: this.name, aud: 'docushark-relay', sub, iat, exp: iat + 3600, jti: randomUUID() };
    return new SignJWT({ ...usual, wsp: [{ id: workspace, role, region }], ...claims })
      .setProtectedHeader({ alg: 'RS256', kid })
      .sign((this.keys.get(kid) ?? this.keys.get('k1')).privateKey);
  }

  #answer(request, response) {
    this.requests.push(request);
    const keys = Array.from(this.keys.values(), (key) => key.jwk);
    const revocations = this.revoked.map((jti) => ({ jti, revoked_at: new Date().toISOString() }));
    response.writeHead(this.isDown ? 500 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(request.url === '/jwks' ? { keys } : { revocations }));
  }
}
