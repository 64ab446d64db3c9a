// The real PostgreSQL, Redis, S3 server and nginx, each on loopback and in a directory of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';

import { makeCertificate } from './mock.js';
import { atExit, root, run, temporaryDirectory } from './relay.js';
import { until } from './wait.js';

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:${root}/target/tools/bin` };

/** Ports from below the range that the system hands out by itself, so that they stay free. */
export async function freePort() {
  const port = 10_000 + Math.floor(Math.random() * 20_000);
  const server = createServer().listen(port, '127.0.0.1');
  const isFree = await once(server, 'listening').then(() => true, () => false);
  await new Promise((resolve) => server.close(resolve));
  return isFree ? port : freePort();
}

class Service {
  constructor(command, isReady, stopSignal = 'SIGKILL') {
    Object.assign(this, { command, isReady, stopSignal });
    atExit(() => this.stop());
  }

  async start() {
    let log = '';
    this.process = spawn(this.command[0], this.command.slice(1), { env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.process.stderr.on('data', (text) => (log = (log + text).slice(-2000)));
    this.exited = once(this.process, 'exit');
    const failure = this.exited.then(() => new Error(`${this.command.join(' ')} ended: ${log}`));
    const outcome = await Promise.race([failure, until(this.isReady, { seconds: 90 })]);
    if (outcome instanceof Error) throw outcome;
    return this;
  }

  async stop() {
    this.process.kill(this.stopSignal);
    await this.exited;
  }
}

const script = join(root, 'scripts/service.sh');

/** With `tls`, it has a certificate for localhost, which is at `certificate`. */
export async function startPostgres({ tls = false } = {}) {
  const [directory, port] = [temporaryDirectory(), await freePort()];
  const { certificate, key } = tls ? await makeCertificate(directory) : {};
  const options = tls ? ['--ssl=on', `--ssl-cert-file=${certificate}`, `--ssl-key-file=${key}`] : [];
  const url = `postgres://remora@localhost:${port}/postgres`;
  const sql = (query) => run('psql', [url, '-Atc', query]);
  const service = new Service([script, 'postgres', directory, port, ...options], async () => (await sql('SELECT 1')).code === 0, 'SIGQUIT');
  return Object.assign(await service.start(), { url, certificate, sql });
}

export async function startRedis() {
  const port = await freePort();
  const call = async (...words) => (await run('redis-cli', ['-p', port, ...words])).stdout.trim();
  const service = new Service([script, 'redis', temporaryDirectory(), port], async () => (await call('ping')) === 'PONG');
  return Object.assign(await service.start(), { url: `redis://127.0.0.1:${port}`, call });
}

/** Returns the relay's variables for a bucket. */
export async function startBucket() {
  const [directory, credentials] = [temporaryDirectory(), { accessKey: 'remora', secretKey: 'not a secret' }];
  const identities = [{ name: 'remora', credentials: [credentials], actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(directory, 's3.json'), JSON.stringify({ identities }));
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3']) for (const kind of ['port', 'port.grpc']) ports[`${part}.${kind}`] = await freePort();
  const options = { ...ports, dir: directory, ip: '127.0.0.1', 'ip.bind': '127.0.0.1', 's3.port.iceberg': 0, 'master.telemetry': false };
  Object.assign(options, { s3: true, 's3.config': join(directory, 's3.json'), 'master.volumeSizeLimitMB': 64, 'master.electionTimeout': '200ms' });

  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  const user = `${credentials.accessKey}:${credentials.secretKey}`;
  const signed = ['--aws-sigv4', 'aws:amz:auto:s3', '-u', user, '-H', 'x-amz-content-sha256: UNSIGNED-PAYLOAD'];
  const put = async (path, ...body) => (await run('curl', ['-fsX', 'PUT', '--max-time', '2', ...signed, ...body, endpoint + path])).code === 0;
  // It takes one object with bytes at once. Then, until it is 15 s old, it holds up or fails any other.
  const isReady = async () => (await put('/files'), (await put('/files/first', '--json', '1')) && put('/files/second', '--json', '2'));
  await new Service(['weed', 'server', ...Object.entries(options).map(([name, value]) => `-${name}=${value}`)], isReady).start();
  const { accessKey, secretKey } = credentials;
  return { RELAY_R2_ENDPOINT: endpoint, RELAY_R2_BUCKET: 'files', RELAY_R2_ACCESS_KEY_ID: accessKey, RELAY_R2_SECRET_ACCESS_KEY: secretKey };
}

/** nginx with the configuration in deploy/, in front of these pods. */
export async function startBalancer(pods, chosenPort) {
  const [directory, port] = [temporaryDirectory(), chosenPort ?? (await freePort())];
  const servers = (line) => pods.map((pod) => line.replace(/relay1:9876/, new URL(pod.url).host)).join('\n');
  const site = readFileSync(join(root, 'deploy/nginx.conf'), 'utf8')
    .replace(/server relay1.*/, servers)
    .replace(/server relay2.*/, '')
    .replace('listen 8080', `listen 127.0.0.1:${port}`);
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${directory}/${name};`);
  chmodSync(directory, 0o755);
  writeFileSync(join(directory, 'nginx.conf'), `daemon off; master_process off; pid pid; events {} http { ${paths.join(' ')}\n${site} }`);
  const url = `http://127.0.0.1:${port}`;
  await new Service(['nginx', '-e', 'stderr', '-p', directory, '-c', 'nginx.conf'], async () => (await fetch(`${url}/health`)).ok).start();
  return { url, mcpUrl: `${url}/mcp`, socketUrl: `ws://127.0.0.1:${port}/ws` };
}

/** The variables of a pod, with files in a directory that all pods share. */
export const podVariables = (postgres, redis) => ({
  RELAY_DATABASE_URL: postgres.url,
  RELAY_REDIS_URL: redis?.url ?? '',
  RELAY_STORAGE_BACKEND: 'filesystem',
  RELAY_DATA_DIR: temporaryDirectory(),
  RELAY_MCP_EXPOSE: 'public',
  RELAY_DRAIN_SECS: '1',
});
