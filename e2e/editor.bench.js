// Times the browser editor: REMORA_BIN_DIR=$PWD/target/release node --test e2e/editor.bench.js

import { test } from 'node:test';

import { Page } from './support/agent.js';
import { Relay } from './support/relay.js';
import { quantile } from './support/timing.js';
import { User } from './support/user.js';

const relay = await Relay.start();
const agent = await relay.agent();
const rounded = (samples, share) => quantile(samples, share).toFixed(0);

/** A profile that has finished starting, and that nothing intercepts, since that turns its cache off. */
async function newUser(name) {
  const user = await User.add(relay, name);
  await user.profile.unrouteAll();
  await user.tab.waitForTimeout(2000);
  return user;
}

const section = (n) => `## Part ${n}\n\n${`Some **bold** words, a [link](https://example.org/${n}) and \`code\` in sentence ${n}. `.repeat(4).concat('\n\n').repeat(2)}- One\n- Two\n\n`;
const sections = Array.from({ length: 200 }, (_, n) => section(n)).join('');
const longPage = await agent.page(sections.slice(0, sections.indexOf('## ', 100_000)));

test('from navigation until a 100 KB page is editable', async (context) => {
  const times = { first: [], later: [] };
  for (let run = 0; run < 5; run++) {
    const { tab, profile } = await newUser(`reader${run}`);
    await tab.addInitScript(() => {
      const look = () => {
        if (!document.querySelector('.tiptap[contenteditable=true] h2')) return requestAnimationFrame(look);
        setTimeout(() => (window.editableAt = performance.now()));
      };
      look();
    });
    for (const visits of Object.values(times)) {
      await tab.goto(`/d/${longPage.docId}`);
      visits.push(await (await tab.waitForFunction(() => window.editableAt)).jsonValue());
      await tab.waitForTimeout(1500);
    }
    await profile.close();
  }
  context.diagnostic(`median ${rounded(times.first, 0.5)} ms with nothing cached, and ${rounded(times.later, 0.5)} ms on the next visit`);
});

test('from a key until the next frame, on that page', async (context) => {
  const user = await newUser('typist');
  await user.open(longPage);
  await user.clickAfter('Part 70');
  await user.tab.evaluate(() => {
    window.keyTimes = [];
    addEventListener('keydown', ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => window.keyTimes.push(performance.now() - timeStamp))));
  });
  await user.tab.keyboard.type(' and some more words'.repeat(5), { delay: 100 });
  const times = await user.tab.evaluate(() => window.keyTimes);
  context.diagnostic(`${rounded(times, 0.5)} ms at the median, and ${rounded(times, 0.95)} ms at p95`);
  await user.profile.close();
});

test('frames while a shape is dragged among 500', async (context) => {
  const { id, canvasPageId } = await agent.call('create_document');
  const [page, user] = [new Page(agent, id, canvasPageId), await newUser('dragger')];
  const nodes = Array.from({ length: 251 }, (_, n) => ({ id: `n${n}`, label: `Service ${n}` }));
  const made = await page.call('generate_diagram', { layout: 'grid', nodes, edges: nodes.slice(2).map((node, n) => ({ from: `n${n}`, to: node.id })) });
  await user.open(page);
  await user.status();
  await user.tab.waitForTimeout(1500);
  const [x, y] = await user.centreOf(user.shape(made.nodes.n120));
  await user.tab.evaluate(() => {
    window.frameTimes = [];
    const note = (time) => (window.frameTimes.push(time), requestAnimationFrame(note));
    requestAnimationFrame(note);
  });
  await user.drag([x, y], [x + 240, y + 120], 240);
  const times = await user.tab.evaluate(() => window.frameTimes);
  const gaps = times.slice(1).map((time, at) => time - times[at]);
  context.diagnostic(`a frame takes ${rounded(gaps, 0.5)} ms at the median, and ${rounded(gaps, 0.95)} ms at p95`);
});
