// A design document, as a team might have it.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { Page } from './agent.js';
import { root } from './relay.js';

/** Returns its prose page and its canvas page. */
export async function writeDesign(agent) {
  const { id: docId, prosePageId, canvasPageId } = await agent.call('create_document', { name: 'Checkout redesign', folder: 'Engineering/Designs' });
  const [prose, canvas] = [prosePageId, canvasPageId].map((id) => new Page(agent, docId, id));
  const book = { type: 'book', title: 'Microservices Patterns', publisher: 'Manning', issued: { 'date-parts': [[2018]] } };
  await agent.call('set_fields', { docId, fields: [{ name: 'Launch', value: '14 March' }] });
  await agent.call('add_reference', { docId, items: [{ id: 'richardson18', author: [{ family: 'Richardson', given: 'Chris' }], ...book }] });
  await prose.write(readFileSync(new URL('design.md', import.meta.url), 'utf8'));
  await prose.call('rename_prose_page', { name: 'Proposal' });
  await canvas.call('rename_canvas_page', { name: 'Architecture' });
  const { nodes } = await canvas.call('generate_diagram', JSON.parse(readFileSync(join(root, 'loadtest/graphs/web-shop.json'), 'utf8')));
  return { prose, canvas, nodes };
}
