// Prints the licence, source and notices of every crate, npm package, font and icon set that a release is built from.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** @type {(program: string, ...args: string[]) => any} */
const jsonOf = (program, ...args) => JSON.parse(execFileSync(program, args, { encoding: 'utf8', maxBuffer: Infinity }));

/** @type {(title: string, directory: string) => void} */
function print(title, directory) {
  const files = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((it) => it.isFile() && /^(licen[cs]e|copying|notice|ofl)(?!.*\.(rs|[cm]?[jt]s|map)$)/i.test(it.name))
    .map((it) => join(it.parentPath, it.name));
  console.log(['='.repeat(80), title, ...files.map((it) => readFileSync(it, 'utf8'))].join('\n\n'));
}

const { packages } = jsonOf('cargo', 'metadata', '--locked', '--format-version=1', `--filter-platform=${process.argv[2]}`);
for (const { name, version, license, manifest_path: manifest, source } of packages) {
  if (source) print(`${name} ${version}, ${license}, https://crates.io/crates/${name}/${version}`, dirname(manifest));
}
for (const [path, { version, license, dev }] of Object.entries(JSON.parse(readFileSync('editor/package-lock.json', 'utf8')).packages)) {
  const [name, directory] = [path.split('node_modules/').at(-1), join('editor', path)];
  if (name && !dev && existsSync(directory)) print(`${name} ${version}, ${license}, https://www.npmjs.com/package/${name}`, directory);
}
print('The font Inter', 'diagram/fonts');
print('Icons', 'diagram/icons');
