// Bundles the app into the directory that is named, with every file compressed for the relay to embed.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { build } from 'esbuild';

const [directory] = process.argv.slice(2);
const { outputFiles, metafile } = await build({
  entryPoints: ['app/main.tsx', 'app/worker.ts', 'app/icon.svg'],
  entryNames: '[name]-[hash]',
  publicPath: '/assets',
  outdir: directory,
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  loader: { '.woff2': 'file', '.otf': 'file', '.svg': 'copy', '.jsonl': 'text' },
  // Every browser that runs the editor takes the WOFF2 that stands before these.
  external: ['*.woff', '*.ttf'],
  write: false,
  metafile: true,
});

const files = new Map(outputFiles.map(({ path, contents }) => [basename(path).replace(/^worker-.*/, 'worker.js'), contents]));
const hashed = (_, stem, extension) => `/assets/${[...files.keys()].find((name) => name.startsWith(`${stem}-`) && name.endsWith(extension))}`;
// Otherwise the browser learns of these only once it has fetched and parsed the main script.
const { imports } = Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint === 'app/main.tsx');
const preloads = imports.filter(({ kind }) => kind === 'import-statement').map(({ path }) => `<link rel="modulepreload" href="/assets/${basename(path)}">`);
const shell = readFileSync('app/index.html', 'utf8').replaceAll(/\/assets\/(\w+)(\.\w+)/g, hashed);
files.set('index.html', shell.replace('</head>', `${preloads.join('')}</head>`));

rmSync(directory, { recursive: true, force: true });
mkdirSync(directory, { recursive: true });
for (const [name, contents] of files) writeFileSync(join(directory, name), gzipSync(contents, { level: 9 }));
