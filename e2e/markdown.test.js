// Real Markdown goes in, and a reader sees the same come out, unless `fixes` says otherwise.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';

import { HtmlRenderer, Parser } from 'commonmark';
import spec from 'commonmark-spec';
import { parse as asGitHubShows } from 'marked';

import { Relay, root, run } from './support/relay.js';
import { visible } from './support/visible.js';

const relay = await Relay.start();
const agent = await relay.agent();

/** Parsers differ on where a bare address ends, and on whether one in brackets is a link. */
const withBareAddressesAsText = (html) => html.replaceAll(/<a href="(?:mailto:|http:\/\/)?([^"]+)">\1<\/a>/g, '$1');

async function roundTrip(markdown) {
  const page = await agent.page();
  const { fixes = [] } = await page.write(markdown, { format: 'markdown' });
  return { fixes, html: (await page.read()).content };
}

async function dependencyReadmes() {
  const host = (await run('rustc', ['--print', 'host-tuple'])).stdout.trim();
  const metadata = await run('cargo', ['metadata', '--format-version=1', '--filter-platform', host], { cwd: root });
  const crates = JSON.parse(metadata.stdout).packages.filter(({ source }) => source);
  const { packages } = JSON.parse(readFileSync(join(root, 'e2e/package-lock.json')));
  const folders = [
    ...crates.map((crate) => dirname(crate.manifest_path)),
    ...Object.keys(packages).filter(Boolean).map((path) => join(root, 'e2e', path)),
  ];
  const readmesIn = (folder) => readdirSync(folder).filter((name) => /^readme\.md$/i.test(name)).map((name) => join(folder, name));
  return folders.filter((folder) => existsSync(folder)).flatMap(readmesIn);
}

/** Whether a fix changes words or their blocks. What the others report, a reader never saw. */
const isVisible = ({ action, nodeType }) => ['footnote', 'table'].includes(nodeType) || ['kept_as_text', 'unresolved'].includes(action);

test('every CommonMark example', async (t) => {
  // These show that CommonMark leaves a bare address as text. In GFM it is a link.
  const bareAddresses = new Set([602, 608, 611, 612]);
  let reported = 0;
  for (const example of spec.tests) {
    const markdown = example.markdown.replaceAll('→', '\t');
    const expected = bareAddresses.has(example.number) ? asGitHubShows(markdown) : example.html.replaceAll('→', '\t');
    const { fixes, html } = await roundTrip(markdown);

    if (fixes.length > 0) assert.match(markdown, /<|!\[|\[\]\(/, 'only tags, images and empty links may need a fix');
    if (!fixes.some(isVisible)) assert.deepEqual(visible(html), visible(expected), markdown);
    reported += Math.sign(fixes.length);
  }
  t.diagnostic(`${spec.tests.length} examples, of which ${reported} have fixes`);
});

test("every dependency's README", async (t) => {
  const paths = await dependencyReadmes();
  let compared = 0;
  for (const path of paths) {
    const markdown = readFileSync(path, 'utf8');
    const { fixes, html } = await roundTrip(markdown);
    if (fixes.some(isVisible)) continue;

    const renderings = [html, asGitHubShows(markdown), new HtmlRenderer().render(new Parser().parse(markdown))];
    const [ours, gfm, commonMark] = renderings.map((it) => [path, ...visible(withBareAddressesAsText(it))]);
    // One reference knows GFM, and the other is exact about emphasis.
    if (!isDeepStrictEqual(ours, commonMark)) assert.deepEqual(ours, gfm);
    compared++;
  }
  t.diagnostic(`${paths.length} files, of which ${compared} have no fix that a reader would see`);
  assert(compared > paths.length * 0.9);
});
