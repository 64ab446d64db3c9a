// Writes the types of all operations, from the OpenAPI document of the program in RELAY, or of this checkout.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

import openapiTS, { astToString } from 'openapi-typescript';

const [program, ...args] = process.env.RELAY ? [process.env.RELAY] : ['cargo', 'run', '--quiet', '--'];
const document = JSON.parse(execFileSync(program, [...args, 'openapi'], { maxBuffer: 1 << 26 }));
const types = astToString(await openapiTS(document, { defaultNonNullable: false, emptyObjectsUnknown: true }));

const operations = Object.values(document.paths).map(({ post }) => post);
const unrepeatable = operations.filter((it) => !it['x-read-only'] && it.parameters.length === 0).map((it) => it.operationId);
const constant = `/** The writes that honour no key. */\nexport const UNREPEATABLE: string[] = ${JSON.stringify(unrepeatable)};\n`;
writeFileSync(new URL('src/operations.ts', import.meta.url), `${types}\n${constant}`);
