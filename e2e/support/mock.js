import { once } from 'node:events';
import { createServer } from 'node:http';

import { atExit } from './relay.js';

/** Serves `handler` on loopback until the test file is done, and returns the origin. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  atExit(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
