// A person at Remora's own editor, in a Chromium profile of their own.

import assert from 'node:assert/strict';

import { launch } from './browser.js';
import { Visitor } from './visitor.js';

let browser;

export class User {
  /** Uncaught errors, and requests that left the relay's origin. */
  faults = [];

  /** A new member, signed in. `options` are those of the profile. */
  static async add(relay, name, { role = 'owner', ...options } = {}) {
    const visitor = await Visitor.add(relay, name, '--role', role);
    const user = await User.anonymous(relay, options);
    await user.profile.addCookies(Array.from(visitor.cookies, ([key, value]) => ({ name: key, value, url: relay.url })));
    return user;
  }

  static async anonymous(relay, options) {
    const profile = await (await (browser ??= launch())).newContext({ viewport: { width: 1280, height: 800 }, baseURL: relay.url, ...options });
    const user = Object.assign(new User(), { profile, tab: await profile.newPage() });
    profile.setDefaultTimeout(20_000);
    user.tab.on('pageerror', (error) => user.faults.push(error.stack));
    await profile.route((url) => url.origin !== relay.url && url.protocol.startsWith('http'), (route) => {
      if (route.request().resourceType() !== 'image') user.faults.push(route.request().url());
      return route.abort();
    });
    return user;
  }

  async open({ docId, pageId }) {
    await this.tab.goto(`/d/${docId}?page=${pageId}`);
    await this.tab.locator('.tiptap, .canvas').waitFor();
  }

  button(name) {
    return this.tab.getByRole('button', { name, exact: true });
  }

  async choose(menu, item) {
    await this.tab.getByRole('button', { name: menu }).click();
    await this.tab.locator('.menu:popover-open').getByRole('button', { name: item, exact: true }).click();
  }

  /** Fills in the open dialog, and presses its button. */
  async answer(fields, verb = 'Save') {
    const dialog = this.tab.getByRole('dialog');
    for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).first().fill(value);
    await dialog.getByRole('button', { name: verb, exact: true }).first().click();
  }

  /** Puts the caret after the first `text`. */
  async clickAfter(text) {
    await this.tab.locator('.tiptap').getByText(text).first().waitFor();
    await this.tab.locator('.tiptap').evaluate(({ editor }, wanted) => {
      let position;
      editor.state.doc.descendants((node, at) => {
        if (node.text?.includes(wanted)) position ??= at + node.text.indexOf(wanted) + wanted.length;
      });
      editor.commands.setTextSelection(position);
      editor.view.focus();
    }, text);
  }

  /** `\n` is Enter. */
  type(text) {
    return this.tab.keyboard.type(text);
  }

  press(key) {
    return this.tab.keyboard.press(key);
  }

  /** The text of each top-level block. */
  lines() {
    return this.tab.locator('.tiptap').evaluate(({ editor }) => editor.state.doc.children.map((block) => block.textContent));
  }

  /** Waits until the indicator says this. */
  status(text = 'Saved') {
    return this.tab.locator(`.status[title="${text}"]`).waitFor();
  }

  shape(id) {
    return this.tab.locator(`.react-flow__node[data-id="${id}"]`);
  }

  async centreOf(locator) {
    const { x, y, width, height } = await locator.boundingBox();
    return [x + width / 2, y + height / 2];
  }

  async drag(from, to, steps = 5) {
    await this.tab.mouse.move(...from);
    await this.tab.mouse.down();
    await this.tab.mouse.move(...to, { steps });
    await this.tab.mouse.up();
  }

  async dragBy(locator, right, down) {
    const [x, y] = await this.centreOf(locator);
    await this.drag([x, y], [x + right, y + down]);
  }

  /** Pastes files, each as its name, type and text. */
  paste(...files) {
    return this.tab.locator('.tiptap').evaluate((element, all) => {
      const clipboardData = new DataTransfer();
      for (const [name, type, text] of all) clipboardData.items.add(new File([text], name, { type }));
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, files);
  }

  assertNoFaults() {
    assert.deepEqual(this.faults, []);
  }
}
