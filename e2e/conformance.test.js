// The official MCP conformance suite. Its other server scenarios need capabilities that the relay
// does not declare, or tools that only the suite's own example server has.

import assert from 'node:assert/strict';
import { request as forward } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';

import { serve } from './support/mock.js';
import { Relay, root, run, temporaryDirectory } from './support/relay.js';

const relay = await Relay.start();

// The suite cannot be given a token.
const proxy = await serve((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${relay.staticToken}` };
  const answer = (from) => from.pipe(response.writeHead(from.statusCode, from.headers));
  request.pipe(forward(new URL(request.url, relay.mcpUrl), { method: request.method, headers }, answer));
});

const scenarios = {
  '2025-06-18': ['server-initialize', 'ping', 'tools-list', 'tools-call-error'],
  '2025-11-25': ['server-initialize', 'ping', 'tools-list', 'tools-call-error', 'dns-rebinding-protection', 'prompts-list', 'resources-list'],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'tools-call-error',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
    'caching',
    'http-header-validation',
    'input-required-result-unsupported-methods',
  ],
};

/** Single checks that need the same: the example server's `test_missing_capability`. */
const notOurs = /undeclared-capability|missing-capability-http-400/;

for (const [version, names] of Object.entries(scenarios)) {
  for (const scenario of names) {
    test(`${scenario}, at ${version}`, async () => {
      const suite = join(root, 'e2e/node_modules/@modelcontextprotocol/conformance/dist/index.js');
      const options = ['--url', `${proxy}/mcp`, '--scenario', scenario, '--spec-version', version];
      const hook = new URL('support/without-glob.js', import.meta.url).href;
      const cwd = temporaryDirectory();
      const { stdout, stderr } = await run('node', ['--import', hook, suite, 'server', ...options], { cwd });

      const failures = stdout.split('\n').filter((line) => line.includes('FAILURE'));
      assert.match(stdout, /Passed: [1-9]/, stderr);
      assert.deepEqual(failures.filter((line) => !notOurs.test(line)), []);
    });
  }
}
