// Hocuspocus with its SQLite extension, on loopback: node hocuspocus.js PORT [FLUSH_DELAY]

import { SQLite } from '@hocuspocus/extension-sqlite';
import { Server } from '@hocuspocus/server';

const [port, flushDelay] = process.argv.slice(2).map(Number);
const extensions = [new SQLite({ database: 'documents.sqlite' })];
await new Server({ address: '127.0.0.1', port, quiet: true, extensions, ...(flushDelay && { flushDelay }) }).listen();
