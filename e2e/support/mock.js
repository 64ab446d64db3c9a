import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';

import { atExit, run, temporaryDirectory } from './relay.js';

/** Serves `handler` on loopback until the test file is done, and returns the origin. */
export async function serve(handler, tls) {
  const server = tls
    ? https.createServer({ cert: readFileSync(tls.certificate), key: readFileSync(tls.key) }, handler)
    : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atExit(() => server.close().closeAllConnections());
  return `${tls ? 'https://localhost' : 'http://127.0.0.1'}:${server.address().port}`;
}

/** The paths of a certificate for localhost, and of its key. */
export async function makeCertificate(directory = temporaryDirectory()) {
  const [certificate, key] = ['cert.pem', 'key.pem'].map((name) => join(directory, name));
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE'];
  await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', certificate, ...subject]);
  return { certificate, key };
}
