// Each way of calling an operation, as a function of its name and its arguments.

import assert from 'node:assert/strict';

import { Remora } from '../../sdk/dist/index.js';
import { Agent } from './agent.js';
import { atExit, binary, run, temporaryDirectory } from './relay.js';

/** The kernel takes no argument of over 128 KiB. */
const LONGEST_FLAG = 30_000;

export const cli = (args, options) => run(binary('relay'), args, options);
const dashed = (name) => name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export async function linked(own, token) {
  const cwd = temporaryDirectory();
  const { code, stderr } = await cli(['link', '--url', own.url, '--token', token], { cwd });
  assert.equal(code, 0, stderr);
  return cwd;
}

export async function stdio(args, options) {
  const agent = await Agent.start(binary('relay'), args, options);
  atExit(() => agent.close());
  return agent;
}

const overMcp = (agent) => (name, args) => agent.call(name, args);
export const INTERFACES = {
  http: (own, token) => async (name, args) => {
    const response = await own.operate(name, args, token);
    assert.equal(response.status, 200, name);
    return response.json();
  },
  mcp: async (own, token) => overMcp(await own.agent(token)),
  stdio: async (own, token) => overMcp(await stdio([], { cwd: await linked(own, token) })),
  sdk: (own, token) => (name, args) => new Remora({ url: own.url, token }).call(name, args),
  async cli(own, token) {
    const cwd = await linked(own, token);
    return async (name, args) => {
      const flags = Object.entries(args).map(([key, value]) => `--${dashed(key)}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
      const input = flags.some((it) => it.length > LONGEST_FLAG) ? JSON.stringify(args) : undefined;
      const { code, stdout, stderr } = await cli(['call', name, ...(input ? ['--json', '-'] : flags)], { cwd, input });
      assert.equal(code, 0, stderr);
      return JSON.parse(stdout);
    };
  },
};
