// Lays out each line of its input with elkjs, and answers with the result and the time it took.

import { createInterface } from 'node:readline';

import ELK from 'elkjs/lib/elk.bundled.js';

const elk = new ELK();
for await (const line of createInterface({ input: process.stdin })) {
  const [graph, start] = [JSON.parse(line), performance.now()];
  const result = await elk.layout(graph);
  console.log(JSON.stringify({ ...result, milliseconds: performance.now() - start }));
}
