// Fields, references, citations, and exports.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { launch } from './support/browser.js';
import { serve } from './support/mock.js';
import { Relay } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start({ env: { RELAY_DOI_URL: await startResolver() } });
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const book = { id: 'ng19', type: 'book', title: 'Waves', author: [{ family: 'Ng', given: 'Bo' }], publisher: 'Kelp', issued: { 'date-parts': [[2019]] } };
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

async function withLibrary(content, items = [book]) {
  const page = await agent.page();
  await agent.call('add_reference', { docId: page.docId, doi: '10.1234/tides', items });
  return Object.assign(page, { written: await page.write(content) });
}

const exported = async ({ docId }, format) => (await agent.call('export_document', { docId, format })).content;

describe('fields', () => {
  test('a changed value shows in every read at once, and changes no revision', async () => {
    const page = await agent.page('# For {{Who}}\n\n| {{Who}} |\n|-|');
    const set = (value) => agent.call('set_fields', { docId: page.docId, fields: [{ name: ' Who ', value }] });
    assert.deepEqual(await set('Ana'), { set: ['Who'], setCount: 1, added: ['Who'], updated: [] });
    const { revision } = await page.read();
    await set('<Bo>');

    assert.match(await page.html(), /data-label="&lt;Bo&gt;">&lt;Bo&gt;</);
    assert.deepEqual((await page.read({ format: 'markdown' })).values, { '{{Who}}': '<Bo>' });
    assert.equal((await page.call('get_outline')).outline[0].title, 'For <Bo>');
    assert.equal((await page.call('get_table')).table.cells[0].text, '<Bo>');
    assert.match(await exported(page), /^# For \\<Bo>/);
    assert.equal((await page.read()).revision, revision);
  });

  test('a value is stored with the write and goes into addresses, but not into code or a script', async () => {
    const page = await agent.page();
    const fields = [{ name: 'Site', value: 'https://example.org' }, { name: 'Bad', value: 'javascript:x' }];
    await agent.call('set_fields', { docId: page.docId, fields });
    await page.write('{{Site}} [a]({{Site}}/a) [b]({{Bad}}) `{{Site}}`\n\n![c]({{Site}}/c.png)');

    assert.equal(await page.markdown(), '{{Site}} [a](https://example.org/a) [b]({{Bad}}) `{{Site}}`\n\n![c](https://example.org/c.png)');
    assert.equal((await Socket.join(relay, page.docId, token)).prose(page.pageId).get(0).get(0).getAttribute('label'), 'https://example.org');
  });

  test('an unknown field or reference is kept, and reported', async () => {
    const page = await agent.page();
    const { fixes } = await page.write('{{Nobody}} {{today}} [@nothing]');

    assert.deepEqual(fixes.map(({ action, nodeType }) => `${action} ${nodeType}`), ['unresolved fieldRef', 'unresolved citationInline']);
    assert.equal(await page.markdown(), '{{Nobody}} {{today}} [@nothing]');
  });
});

describe('the library', () => {
  test('a DOI is taken in any of its spellings, and a bad or unknown one is named', async () => {
    for (const doi of ['10.1234/tides', ' DOI: 10.1234/tides', 'https://dx.doi.org/10.1234/%74ides', 'info:doi/10.1234/tides']) {
      const { reference } = await agent.call('resolve_doi', { doi });
      assert.deepEqual([reference.id, reference.title, reference.reference], ['10.1234/tides', 'On Tides', undefined]);
    }
    assert.match(await agent.refusal('resolve_doi', { doi: '10.12/x' }), /not like/);
    assert.match(await agent.refusal('resolve_doi', { doi: '10.1234/none' }), /not found/);
  });

  test('a lookup is not redirected to a private address, or to plain http', async () => {
    let requests = 0;
    const { port } = new URL(await serve((_, response) => response.end(String(++requests))));
    for (const [target, expected] of [[`https://localhost:${port}`, /not a public address/], [`http://localhost:${port}`, /https/]]) {
      assert.match(await agent.refusal('resolve_doi', { doi: `10.1234/to/${target}` }), expected);
    }
    assert.equal(requests, 0);
  });

  test('duplicates are skipped, updates merge, and a cited reference is deleted only by force', async () => {
    const { docId } = await withLibrary('See [@ng19].');
    const items = [{ id: 'other', DOI: ' 10.1234/TIDES' }, { id: 'ng19' }, { id: 'new' }, { id: 'new' }];
    assert.deepEqual(await agent.call('add_reference', { docId, items }), { added: ['new'], addedCount: 1, duplicates: 3 });
    assert.match(await agent.refusal('add_reference', { docId, items: [{ id: 'fine' }, { title: 'x' }] }), /needs an id/);

    const { reference } = await agent.call('update_reference', { docId, id: 'ng19', item: { publisher: null, volume: 2 } });
    assert.deepEqual([reference.title, reference.publisher, reference.volume], ['Waves', undefined, 2]);
    assert.match(await agent.refusal('update_reference', { docId, id: 'ng19', item: { id: 'x' } }), /cannot change/);
    assert.match(await agent.refusal('delete_reference', { docId, id: 'ng19' }), /^ERR_REFERENCE_CITED: .*1 in all \(blk-.* on page-/);
    await agent.call('delete_reference', { docId, id: 'ng19', force: true });
    const { references } = await agent.call('list_references', { docId });
    assert.deepEqual(references.map(({ id, type }) => `${id} ${type}`), ['10.1234/tides journal-article', 'new document']);
  });
});

describe('citations', () => {
  const text = 'First [@ng19, p. 4], then [@10.1234/tides].\n\n<div data-bibliography></div>';
  const link = '<https://doi.org/10.1234/tides>';
  const styles = {
    apa: [
      'First (Ng, 2019, p. 4), then (Li & The Sea Board, 2020).',
      `Li, M., & The Sea Board. (2020). On Tides. *Ocean Letters*, *7*, 1–9. ${link}`,
      'Ng, B. (2019). *Waves*. Kelp.',
    ],
    mla: [
      'First (Ng 4), then (Li and The Sea Board).',
      `Li, Mei, and The Sea Board. “On Tides.” *Ocean Letters*, vol. 7, Mar. 2020, pp. 1–9, ${link}.`,
      'Ng, Bo. *Waves*. Kelp, 2019.',
    ],
    chicago: [
      'First (Ng 2019, 4), then (Li and The Sea Board 2020).',
      `Li, Mei, and The Sea Board. 2020. “On Tides.” *Ocean Letters* 7 (March): 1–9. ${link}.`,
      'Ng, Bo. 2019. *Waves*. Kelp.',
    ],
    vancouver: [
      'First \\[1\\], then \\[2\\].',
      '\\[1\\] Ng B. Waves. Kelp; 2019.',
      `\\[2\\] Li M, The Sea Board. On Tides. Ocean Letters 2020;7:1–9. ${link}.`,
    ],
  };
  for (const [style, expected] of Object.entries(styles)) {
    test(`${style} is formatted with no editor`, async () => {
      const page = await withLibrary(text);
      await agent.call('set_citation_style', { docId: page.docId, style });
      assert.deepEqual((await exported(page)).trim().split('\n\n'), expected);
    });
  }

  test('a read has them too, and writing it back changes nothing', async () => {
    const page = await withLibrary(text);
    const { content, revision } = await page.read();

    assert.match(content, /data-label="\(Ng, 2019, p\. 4\)".*data-bib-html="&lt;p&gt;Li, M\./);
    assert.match(await page.markdown(), /^First \[@ng19, p\. 4\], then \[@10\.1234\/tides\]\./);
    for (const again of [content, await page.markdown()]) assert.equal((await page.write(again)).revision, revision);
  });

  test('odd items are formatted as far as they can be', async () => {
    const items = [
      { id: 'range', title: 'Range', issued: { 'date-parts': [[2001, 13], [2002]] }, author: 'A Body', volume: null },
      { id: 'raw', title: ['Raw'], issued: { raw: 'Spring 1999' }, author: [{ given: 'Mononym' }, {}], page: 7 },
    ];
    const page = await withLibrary('[@range; @raw, chap. 2]\n\n<div data-bibliography data-scope="all"></div>', items);

    assert.match(await exported(page), /^\(A Body, 2001\) \(Mononym, 1999, chap\. 2\)\n\n.*Range.*\n\n.*Tides.*\n\n.*Raw/);
  });
});

test('an HTML export stands alone in a browser, and all text in it stays text', async () => {
  const evil = '<img src=x onerror=alert(1)>';
  const page = await withLibrary(
    `# Waves\n\n> [!TIP]\n> As shown [@ng19], $e^{i\\pi} = -1$ and $\\text{${evil}}$ and $\\nope$.\n\n- [x] Done\n- [ ] Open\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n$$\n\\frac{a}{b}\n$$\n\n$${'{'.repeat(4000)}x${'}'.repeat(4000)}$\n\n<div data-bibliography></div>`,
    [{ ...book, title: evil }],
  );
  await agent.call('rename_document', { docId: page.docId, name: `</title>${evil}` });
  await page.call('add_file', { fileName: 'dot.png', base64: PIXEL });
  await page.call('add_file', { fileName: 'data.csv', base64: 'YSxi' });
  const tab = await (await launch()).newPage();
  await tab.setContent(await exported(page, 'html'));

  assert.equal(await tab.title(), `</title>${evil}`);
  assert.deepEqual(await tab.$$eval('img', (images) => images.map((image) => image.naturalWidth)), [1]);
  assert.equal(await tab.getAttribute('a[download]', 'href'), 'data:text/csv;base64,YSxi');
  assert.equal(await tab.locator('math mfrac').count(), 1);
  assert((await tab.textContent('body')).includes(`Ng, B. (2019). ${evil}`));
});
