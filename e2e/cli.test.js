// The command line and the settings.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Relay, binary, run, temporaryDirectory } from './support/relay.js';

const relay = await Relay.start();

test('with no configuration it serves on loopback, and says how to connect', async () => {
  assert.match(relay.banner, /listening on 127\.0\.0\.1/);
  assert.match(relay.banner, /claude mcp add .*\$\(cat data\/mcp_token\)[^]*token create[^]*WebsocketProvider/);
  assert.equal(await (await fetch(`${relay.url}/health`)).text(), 'OK');
  const { server, protocolVersion, ...rest } = await (await fetch(`${relay.url}/version`)).json();
  assert.deepEqual([server, protocolVersion], ['docushark-relay', 4]);
  assert(rest.version && rest.commit && rest.built);
});

test('init writes a file that serves, also as Windows saves it, and replaces one only if forced', async () => {
  assert.equal((await relay.command('init')).code, 0);
  assert.match((await relay.command('init')).stderr, /already exists; pass --force/);
  assert.equal((await relay.command('init', '--force')).code, 0);

  const text = readFileSync(join(relay.directory, 'relay.toml'), 'utf8').replace('"data"', '"moved"');
  const other = await Relay.start({ settings: `\ufeff${text.replaceAll('\n', '\r\n')}` });
  assert(existsSync(join(other.directory, 'moved/remora.db')));
});

test('flags beat variables, which beat the file', async () => {
  const [settings, env] = ['[storage]\npath = "file"', { RELAY_DATA_DIR: 'variable' }];
  assert.match((await Relay.start({ settings, env })).banner, /data in variable/);
  assert.match((await Relay.start({ settings, env, args: ['serve', '--data-dir', 'flag'] })).banner, /data in flag/);
});

test("DocuShark's keys are accepted where they have no effect", async () => {
  const settings = `[storage]\nbackend = "filesystem"\n[sync]\nsnapshot_interval_secs = 10\npoison_guard = true
    [observability]\nmetering_debug_log = false\n[tenancy.limits]\nmax_config_bytes = 1`;
  assert.match((await Relay.start({ settings, env: { RELAY_MCP_ENABLED: 'no' } })).banner, /^(?![^]*\/mcp)Remora/);
});

const port = new URL(relay.url).port;
for (const [name, { settings = '', env, args = [] }, expected] of [
  ['a taken port', { args: ['--port', port] }, `Port ${port} is already in use`],
  ['a second server on one directory', { args: ['--data-dir', join(relay.directory, 'data')] }, 'Another relay'],
  ['an unknown key', { settings: '[server]\nprot = 1' }, 'prot.*relay.toml'],
  ['an unknown table', { settings: '[sever]\nport = 1' }, 'sever'],
  ['a value of the wrong type', { settings: '[server]\nsocket_timeout_secs = "soon"' }, 'server.socket_timeout_secs in relay.toml'],
  ['a broken file', { settings: '[server\n' }, 'relay.toml.*line 1'],
  ['a port out of range', { env: { RELAY_PORT: '70000' } }, 'server.port .RELAY_PORT'],
  ['an unknown choice', { env: { RELAY_MCP_EXPOSE: 'world' } }, 'RELAY_MCP_EXPOSE.*world.*public'],
  ['an issuer with no keys', { env: { RELAY_JWT_ISSUER: 'x' } }, 'auth.jwks_url'],
  ['keys over plain http', { env: { RELAY_JWT_ISSUER: 'x', RELAY_JWT_JWKS_URL: 'http://example.org' } }, 'https'],
  ['a public URL with a path', { env: { RELAY_PUBLIC_URL: 'https://example.org/relay' } }, 'server.public_url'],
  ['a public URL with no scheme', { env: { RELAY_PUBLIC_URL: 'example.org' } }, 'server.public_url'],
  ['a proxy that is a name', { env: { RELAY_TRUSTED_PROXIES: 'nginx' } }, 'RELAY_TRUSTED_PROXIES.*nginx'],
  ['half a provider', { env: { RELAY_PROVIDER_ISSUER: 'https://example.org' } }, 'auth.provider.*client_id'],
  ['a data directory that is a file', { args: ['--data-dir', 'relay.toml'] }, 'data directory relay.toml'],
]) {
  test(`${name} gets one sentence that names it`, async () => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, 'relay.toml'), settings);
    const options = { cwd, env: { RELAY_PORT: '0', RELAY_MCP_PORT: '0', ...env }, timeout: 20_000 };
    const { code, stderr } = await run(binary('relay'), ['serve', ...args], options);

    assert.match(stderr, new RegExp(`^.*${expected}.*\\.\n$`));
    assert.equal(code, 1);
  });
}
