// Tables as grids, beside prosemirror-tables.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { getSchema } from '@tiptap/core';
import { EditorState } from '@tiptap/pm/state';
import * as tables from '@tiptap/pm/tables';
import * as prng from 'lib0/prng';
import { yXmlFragmentToProseMirrorRootNode as toProseMirror } from 'y-prosemirror';

import { extensions } from './support/editor/schema.js';
import { Relay } from './support/relay.js';
import { Socket } from './support/socket.js';

const relay = await Relay.start();
const [agent, token] = await Promise.all([relay.agent(), relay.token('mira')]);
const schema = getSchema(extensions);
const fruit = '| Fruit | Count |\n|---|--:|\n| Pear | 3 |\n| Plum | 3 |';

/** All that an editor shows of a table's cells. */
const cellsOf = (doc, { withWidths = true } = {}) =>
  doc.firstChild.content.content.map((row) =>
    row.content.content.map(({ type, attrs: { colspan, rowspan, colwidth, backgroundColor }, content }) => {
      const widths = withWidths && colwidth?.some(Boolean) ? colwidth : null;
      return JSON.stringify([type.name, colspan, rowspan, widths, backgroundColor, content.content.map((it) => it.textContent)]);
    }),
  );

/** What prosemirror-tables makes of one of our operations, or `undefined` if it refuses. */
function inProseMirror(doc, { op, row, col, side, fromRow, fromCol, toRow, toCol, backgroundColor, width }) {
  const map = tables.TableMap.get(doc.firstChild);
  const at = (y, x) => 1 + map.map[y * map.width + x];
  const selection = tables.CellSelection.create(doc, at(fromRow ?? row, fromCol ?? col), at(toRow ?? row, toCol ?? col));
  let state = EditorState.create({ doc, selection });
  const [{ tr }, rect, after] = [state, { map, tableStart: 1, table: doc.firstChild }, Number(side === 'after')];
  const command = (run) => run(state, (made) => (state = state.apply(made)));
  const change = (make) => (make(), (state = state.apply(tr)));
  const setWidth = (position) => {
    const { attrs } = doc.nodeAt(position);
    const colwidth = Array.from({ length: attrs.colspan }, (_, x) => (map.colCount(position - 1) + x === col ? width : (attrs.colwidth?.[x] ?? 0)));
    tr.setNodeAttribute(position, 'colwidth', colwidth);
  };
  const done = {
    addRow: () => change(() => tables.addRow(tr, rect, row + after)),
    addColumn: () => change(() => tables.addColumn(tr, rect, col + after)),
    deleteRow: () => map.height > 1 && change(() => tables.removeRow(tr, rect, row)),
    deleteColumn: () => map.width > 1 && change(() => tables.removeColumn(tr, rect, col)),
    mergeCells: () => command(tables.mergeCells),
    splitCell: () => command(tables.splitCell),
    setCellAttrs: () => command(tables.setCellAttr('backgroundColor', backgroundColor)),
    setColumnWidth: () => change(() => Array.from({ length: map.height }, (_, y) => setWidth(at(y, col)))),
  }[op]();
  // An editor does this after every change, until nothing is left to fix.
  for (let fix; (fix = tables.fixTables(state)); ) state = state.apply(fix);
  return done ? state.doc : undefined;
}

/** prosemirror-tables loses count of its slots after a wide cell, and then mistreats a tall cell in that row. */
function tripsProseMirror({ cells }, { op, row, side }) {
  const touches = (cell, y) => cell.row <= y && y < cell.row + cell.rowspan;
  const near = cells.filter((cell) => touches(cell, row + Number(op === 'addRow' && side === 'after')));
  return op.endsWith('Row') && near.some((it) => it.colspan > 1) && near.some((it) => it.rowspan > 1);
}

function randomOperation(random, { rows, cols }, step) {
  const slot = () => [rows, cols].map((count) => prng.uint32(random, 0, count - 1));
  const [[row, col], [toRow, toCol]] = [slot(), slot()];
  const side = prng.oneOf(random, ['before', 'after']);
  const merge = { op: 'mergeCells', fromRow: row, fromCol: col, toRow: Math.min(toRow, row + 1), toCol: Math.min(toCol, col + 1) };
  const others = [{ op: 'addRow', side }, { op: 'addColumn', side }, { op: 'deleteRow' }, { op: 'deleteColumn' }, { op: 'splitCell' }];
  others.push({ op: 'setCellAttrs', backgroundColor: `#${100 + step}` }, { op: 'setColumnWidth', width: 50 + step });
  return prng.oneOf(random, [merge, merge, ...others.map((other) => ({ ...other, row, col }))]);
}

test('random operations on tables with spans end as in prosemirror-tables', async (t) => {
  let [withSpans, incomparable] = [0, 0];
  for (let seed = 0; seed < Number(process.env.REMORA_SEEDS ?? 40); seed++) {
    const random = prng.create(seed);
    const cell = (y, x) => ((y === 0 && seed % 2) || (x === 0 && seed % 3 === 0) ? `<th>${y}${x}</th>` : `<td>${y}${x}</td>`);
    const rows = [0, 1, 2, 3].map((y) => `<tr>${[0, 1, 2, 3].map((x) => cell(y, x)).join('')}</tr>`);
    const page = await agent.page(`<table>${rows.join('')}</table>`);
    const mira = await Socket.join(relay, page.docId, token);
    let { table } = await page.call('get_table');
    for (let step = 0; step < 25; step++) {
      const [before, operation] = [toProseMirror(mira.prose(page.pageId), schema), randomOperation(random, table, step)];
      if (tripsProseMirror(table, operation)) {
        incomparable++;
        continue;
      }
      const expected = inProseMirror(before, operation);
      const { isError, structuredContent, content } = await agent.attempt('edit_table', { docId: page.docId, ...operation });
      await mira.sync();

      const story = `seed ${seed}: ${JSON.stringify(operation)} on ${JSON.stringify(cellsOf(before))}`;
      assert.equal(isError, !expected, `${story} ${content[0].text}`);
      // When a merge takes in a whole column, prosemirror-tables forgets its width, and we keep it.
      const options = { withWidths: operation.op !== 'mergeCells' };
      assert.deepEqual(cellsOf(toProseMirror(mira.prose(page.pageId), schema), options), cellsOf(expected ?? before, options), story);
      table = structuredContent?.table ?? table;
      withSpans += Number(table.cells.length < table.rows * table.cols);
    }
    await mira.close();
  }
  t.diagnostic(`${withSpans} steps had spans, and ${incomparable} were left out`);
  assert(withSpans > 200);
});

test('a grid has each cell once, with only the keys that are set', async () => {
  const page = await agent.page(`<table><tr><th colspan="2" colwidth="90,0">A<p>B</p></th></tr>
    <tr><td style="background-color: #eee">${'x'.repeat(121)}</td><td align="right">3</td></tr></table>`, 'html');
  const [[a, , b, c], { table }] = [await page.ids(), await page.call('get_table')];
  const single = { tag: 'td', colspan: 1, rowspan: 1, row: 1 };

  assert.deepEqual(table, {
    tableIndex: 0,
    tableCount: 1,
    rows: 2,
    cols: 2,
    cells: [
      { row: 0, col: 0, tag: 'th', colspan: 2, rowspan: 1, text: 'A B', id: a, colwidth: [90, 0], scope: 'col' },
      { ...single, col: 0, text: `${'x'.repeat(120)}…`, id: b, backgroundColor: '#eee' },
      { ...single, col: 1, text: '3', id: c, align: 'right' },
    ],
  });
});

test('text is set, filled rows are added, lines move, and headers toggle', async () => {
  const page = await agent.page(fruit);
  for (const operation of [
    { op: 'setCellText', row: 1, col: 1, text: '1. a|b' },
    { op: 'addRow', cells: ['**Fig**', 7] },
    { op: 'moveRow', from: 3, to: 1 },
    { op: 'moveColumn', from: 0, to: 1 },
    { op: 'setCellText', row: 3, col: 0, text: '' },
    { op: 'setCellAttrs', row: 0, col: 0, align: '' },
  ]) {
    await page.call('edit_table', operation);
  }
  assert.equal(await page.markdown(), '| Count | Fruit |\n| --- | --- |\n| 7 | **Fig** |\n| 1. a\\|b | Pear |\n|  | Plum |');

  const tags = async (op) => (await page.call('edit_table', { op })).table.cells.map(({ tag }) => tag[1]).join('');
  assert.deepEqual([await tags('toggleHeaderColumn'), await tags('toggleHeaderRow')], ['hhhdhdhd', 'ddhdhdhd']);
});

test("setting a cell's text keeps what a person has typed there since", async () => {
  const page = await agent.page(fruit);
  await page.call('get_table');
  await (await Socket.join(relay, page.docId, token)).type(page.pageId, 'Pear', ' (ripe)');
  const { table } = await page.call('edit_table', { op: 'setCellText', row: 1, col: 0, text: 'Apple' });

  assert.equal(table.cells[2].text, 'Apple (ripe)');
});

test('each refusal has its code, and writes nothing', async () => {
  const page = await agent.page(`Outside\n\n${fruit}\n\n| Plum |\n|-|`);
  await page.call('edit_table', { anchor: '3', op: 'mergeCells', fromRow: 2, fromCol: 1, toRow: 1, toCol: 1 });
  const [{ revision }, [, fruitId]] = [await page.read(), await page.ids()];
  const [first, second] = [{ tableIndex: 0 }, { tableIndex: 1 }];
  for (const [args, expected] of [
    [{}, /^ERR_TABLE_AMBIGUOUS/],
    [{ anchor: 'Plum' }, /^ERR_TABLE_AMBIGUOUS/],
    [{ tableIndex: 2 }, /^ERR_TABLE_INDEX/],
    [{ anchor: 'Outside' }, /^ERR_TARGET_NOT_IN_TABLE/],
    [{ id: fruitId, anchor: 'Outside' }, /^ERR_ID_ANCHOR_MISMATCH/],
    [{ ...first, anchor: 'Pear' }, /not both/],
    [{ ...first, row: 3 }, /^ERR_CELL_RANGE/],
    [{ ...first, cells: ['a', 'b', 'c'] }, /^ERR_CELL_RANGE/],
    [{ ...first, text: 'lost' }, /text goes with setCellText/],
    [{ ...first, op: 'deleteRow' }, /needs `row`/],
    [{ ...first, op: 'moveRow', from: 0, to: 1 }, /^ERR_TABLE_HAS_MERGES/],
    [{ ...first, op: 'mergeCells', fromRow: 1, fromCol: 1, toRow: 2, toCol: 1 }, /^ERR_MERGE_SINGLE_CELL/],
    [{ ...first, op: 'mergeCells', fromRow: 0, fromCol: 1, toRow: 1, toCol: 0 }, /^ERR_MERGE_PARTIAL_SPAN/],
    [{ ...first, op: 'splitCell', row: 0, col: 0 }, /^ERR_SPLIT_NOT_MERGED/],
    [{ ...first, op: 'setCellAttrs', row: 1, col: 0, scope: 'row' }, /^ERR_CELL_ATTR/],
    [{ ...first, op: 'setCellAttrs', row: 1, col: 0, backgroundColor: 'red; x: url(a)' }, /^ERR_CELL_ATTR/],
    [{ ...second, op: 'deleteRow', row: 0 }, /^ERR_TABLE_LAST_ROW/],
    [{ ...second, op: 'deleteColumn', col: 0 }, /^ERR_TABLE_LAST_COLUMN/],
  ]) {
    assert.match(await page.refusal('edit_table', { op: 'addRow', ...args }), expected);
  }
  assert.equal((await page.read()).revision, revision);
  assert.match(await (await agent.page('a')).refusal('get_table'), /^ERR_TABLE_NOT_FOUND/);
});
