// Every screen, in both themes, checked by axe-core. With SCREENSHOTS set to a directory, each is saved there.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import axe from 'axe-core';

import { writeDesign } from './support/design.js';
import { Relay } from './support/relay.js';
import { User } from './support/user.js';
import { App } from './support/visitor.js';

const relay = await Relay.start();
const [agent, app, colleague] = [await relay.agent(await relay.token('Claude')), await App.register(relay, { name: 'Claude Code' }), await User.add(relay, 'Mira')];
for (const [name, folder] of [['Incident review: slow search', 'Engineering'], ['Pricing interviews', 'Research'], ['Roadmap 2027', '']]) {
  await agent.call('create_document', { name, folder });
}

for (const [colorScheme, name] of [['light', 'ana'], ['dark', 'bo']]) {
  test(`no screen has a serious fault of access in the ${colorScheme} theme`, async () => {
    const [user, { prose, canvas, nodes }, faults] = [await User.add(relay, name, { colorScheme }), await writeDesign(agent), []];
    const { tab } = user;
    async function check(screen, ready) {
      await tab.locator(ready).first().waitFor();
      await tab.evaluate(() => document.fonts.ready);
      if (process.env.SCREENSHOTS) await tab.screenshot({ path: join(process.env.SCREENSHOTS, `${screen}-${colorScheme}.png`) });
      const { violations } = await tab.evaluate(`${axe.source}; axe.run()`);
      const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
      faults.push(...serious.flatMap(({ id, nodes: found }) => found.map(({ html }) => `${screen}: ${id}: ${html.slice(0, 160)}`)));
    }

    await tab.goto('/');
    await check('home', 'li');
    await Promise.all([user.open(prose), colleague.open(prose)]);
    await colleague.clickAfter('out of the request');
    await tab.locator('.collaboration-carets__caret').waitFor();
    await prose.call('edit_text', { edits: [{ find: 'workers take it from there', replace: 'workers for stock and shipping take it from there' }] });
    await check('prose', '.changed');
    await tab.getByRole('navigation', { name: 'Outline' }).getByText('Sources').click();
    await user.clickAfter('compare for a week');
    await user.type('\n\n/');
    await check('slash', '.slash');
    await user.press('Backspace');
    await user.button('Share').click();
    await user.answer({ Member: 'mira' }, 'Add');
    await check('share', '[aria-label="Access of mira"]');
    await user.press('Escape');
    for (const dialog of ['Fields', 'References']) {
      await user.choose('Document', dialog);
      await check(dialog.toLowerCase(), 'dialog li');
      await user.press('Escape');
    }
    await user.open(canvas);
    await tab.locator('.react-flow__node svg svg').first().waitFor();
    await user.shape(Object.values(nodes)[4]).click();
    await check('canvas', '.inspector');
    await user.button('Choose an icon').click();
    await check('icons', '.icons');
    await tab.goto('/d/absent');
    await check('absent', '.notice');
    for (const [screen, path] of [['account', '/account'], ['consent', app.authorizeUrl()], ['device', '/device'], ['sign-in', '/sign-in']]) {
      await tab.goto(path);
      await check(screen, 'h1');
    }
    await tab.setViewportSize({ width: 390, height: 780 });
    await tab.goto('/');
    await check('phone-home', 'li');
    await user.open(prose);
    await check('phone-prose', '.katex');

    assert.equal(await tab.evaluate(() => [document.documentElement, document.querySelector('.sheet')].some((it) => it.scrollWidth > it.clientWidth)), false);
    assert.deepEqual([...faults, ...user.faults], []);
    await agent.call('delete_document', { docId: prose.docId });
  });
}
