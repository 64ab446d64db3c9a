// Runs the real binary, on ports of the system's choosing and a data directory of its own.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';

import { Agent } from './agent.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const binary = (name) => join(process.env.REMORA_BIN_DIR ?? join(root, 'target/debug'), name);

const cleanups = [];
after(async () => {
  for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
});
// A file that fails while it sets up runs no hooks, and must not leave servers behind.
process.on('uncaughtExceptionMonitor', () => process.once('exit', () => cleanups.toReversed().forEach((cleanup) => cleanup())));

/** Runs `cleanup` when the test file is done. */
export const atExit = (cleanup) => cleanups.push(cleanup);

export function temporaryDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'remora-'));
  atExit(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Runs a command to its end. */
export function run(file, args, { env, input, ...options } = {}) {
  return new Promise((resolve) => {
    const settings = { env: { ...process.env, ...env }, maxBuffer: 1 << 28, ...options };
    const child = execFile(file, args, settings, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    if (input !== undefined) child.stdin.end(input);
  });
}

export class Relay {
  log = '';

  /** `settings` is the text of relay.toml, and `launcher` a command that runs the relay. */
  static start(options) {
    return Relay.prepare(options).launch();
  }

  /** Starts it for the first time. */
  async launch() {
    atExit(() => this.stop('SIGKILL'));
    await this.start();
    return this;
  }

  /** One that is not running yet. */
  static prepare({ env = {}, settings, args = [], launcher = [] } = {}) {
    const relay = Object.assign(new Relay(), { directory: temporaryDirectory(), args, launcher });
    relay.env = { RELAY_PORT: '0', RELAY_MCP_PORT: '0', ...env };
    if (settings) writeFileSync(join(relay.directory, 'relay.toml'), settings);
    return relay;
  }

  async start() {
    const env = { ...process.env, ...this.env };
    const [program, ...args] = [...this.launcher, binary('relay'), ...this.args];
    this.process = spawn(program, args, { cwd: this.directory, env });
    this.exited = once(this.process, 'close');
    this.process.stderr.on('data', (text) => (this.log += text));
    this.banner = await new Promise((resolve, reject) => {
      let text = '';
      this.process.stdout.on('data', (more) => (text += more).includes('dialect') && resolve(text));
      this.exited.then(() => reject(new Error(this.log)), reject);
    });
    const port = this.banner.match(/listening on [\d.]+:(\d+)/)[1];
    this.url = `http://127.0.0.1:${port}`;
    this.socketUrl = `ws://127.0.0.1:${port}/ws`;
    this.mcpUrl = this.banner.match(/http:\S+\/mcp/)?.[0];
    // A restart comes back where its clients expect it.
    this.env.RELAY_PORT = port;
    if (this.mcpUrl) this.env.RELAY_MCP_PORT = new URL(this.mcpUrl).port;
  }

  /** Returns the exit code. */
  async stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    return (await this.exited)[0];
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }

  get staticToken() {
    return readFileSync(join(this.directory, 'data/mcp_token'), 'utf8');
  }

  /** The value of one metric. */
  async metric(name) {
    const text = await (await fetch(`${this.url}/metrics`)).text();
    return Number(text.split('\n').find((line) => line.startsWith(`relay_${name} `))?.split(' ')[1] ?? 0);
  }

  command(...args) {
    return run(binary('relay'), args, { cwd: this.directory, env: this.env });
  }

  async token(name, ...flags) {
    const { code, stdout, stderr } = await this.command('token', 'create', '--name', name, ...flags);
    if (code !== 0) throw new Error(stderr);
    return stdout.trim();
  }

  /** `relay user`, with `input` as the password if there is one. Returns what it prints. */
  async user(args, input) {
    const flags = input === undefined ? [] : ['--password-stdin'];
    const { code, stdout, stderr } = await run(binary('relay'), ['user', ...args, ...flags], { cwd: this.directory, env: this.env, input });
    if (code !== 0) throw new Error(stderr);
    return stdout.trim();
  }

  /** Revokes the token in this name. */
  async revoke(name) {
    const rows = (await this.command('token', 'list')).stdout.split('\n');
    await this.command('token', 'revoke', rows.find((row) => row.endsWith(`\t${name}`)).split('\t')[0]);
  }

  /** The status with which /mcp answers a token. */
  async statusFor(token) {
    return (await this.post({ jsonrpc: '2.0', id: 1, method: 'ping' }, { token })).status;
  }

  async agent(token = this.staticToken) {
    const agent = await Agent.connect(this.mcpUrl, token);
    atExit(() => agent.close());
    return agent;
  }

  /** Posts an operation to the HTTP API. */
  operate(name, args, token = this.staticToken, headers = {}) {
    return fetch(`${this.url}/api/ops/${name}`, { method: 'POST', headers: { authorization: `Bearer ${token}`, ...headers }, body: JSON.stringify(args ?? {}) });
  }

  /** Posts to /mcp with no client in between. */
  post(body, { token = this.staticToken, headers, query = '' } = {}) {
    return fetch(this.mcpUrl + query, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  }
}
