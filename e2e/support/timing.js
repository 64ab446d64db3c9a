// What the benchmarks share.

import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

import { root } from './relay.js';

export async function milliseconds(work) {
  const since = performance.now();
  await work();
  return performance.now() - since;
}

export const quantile = (samples, share) => samples.toSorted((a, b) => a - b)[Math.round((samples.length - 1) * share)];
export const median = (samples) => quantile(samples, 0.5);

/** Text that people wrote: the plain paragraphs of the Markdown files in a directory of the project. */
export function paragraphsIn(directory) {
  const sources = readdirSync(join(root, directory), { recursive: true }).filter((it) => it.endsWith('.md')).toSorted();
  return sources.flatMap((it) => readFileSync(join(root, directory, it), 'utf8').split('\n\n')).filter((it) => /^[A-Z][^<`[]{80,600}$/.test(it));
}
