// The conformance suite imports `globSync`, which Node 20 lacks and no server scenario uses.

import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const standIn = 'export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined';

export function resolve(specifier, context, next) {
  const isTheirs = specifier === 'fs' && context.parentURL.includes('/conformance/dist/');
  return isTheirs ? { url: `data:text/javascript,${standIn}`, shortCircuit: true } : next(specifier, context);
}

if (isMainThread) register(import.meta.url);
