// A person at a real editor in Chromium.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';
import { chromium } from 'playwright-core';

import { serve } from './mock.js';
import { atExit } from './relay.js';

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) => names.map((name) => join(dir, name)));
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error('Chromium is not on PATH; install it, or set CHROMIUM to where it is.');
  return found;
}

export async function launch() {
  const browser = await chromium.launch({ executablePath: findChromium() });
  atExit(() => browser.close());
  return browser;
}

async function start() {
  const entryPoints = [fileURLToPath(new URL('editor/page.js', import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false });
  const origin = await serve((request, response) => {
    const isScript = request.url === '/page.js';
    response.setHeader('content-type', `text/${isScript ? 'javascript' : 'html'}; charset=utf-8`);
    // Documents name images all over the web, and tests stay on this machine.
    response.setHeader('content-security-policy', "img-src 'none'");
    response.end(isScript ? outputFiles[0].text : '<!doctype html><body><script src="/page.js"></script>');
  });
  return { origin, browser: await launch() };
}

let started;

export class Person {
  static async open(relay, { docId, pageId }, token) {
    const { origin, browser } = await (started ??= start());
    const tab = await browser.newPage();
    await tab.goto(`${origin}/?${new URLSearchParams({ url: relay.socketUrl, docId, pageId, token })}`);
    await tab.waitForFunction(() => window.editor?.isInitialized);
    return Object.assign(new Person(), { tab });
  }

  /** Puts the caret after the first `text`. */
  async clickAfter(text) {
    await this.tab.evaluate((wanted) => {
      let position;
      window.editor.state.doc.descendants((node, at) => {
        if (node.text?.includes(wanted)) position ??= at + node.text.indexOf(wanted) + wanted.length;
      });
      window.editor.commands.setTextSelection(position);
      window.editor.view.focus();
    }, text);
  }

  type(text, options) {
    return this.tab.keyboard.type(text, options);
  }

  /** The text of each paragraph, heading and code block, with `|` for the caret. */
  lines() {
    return this.tab.evaluate(() => {
      const { tr, selection } = window.editor.state;
      const { doc } = window.editor.isFocused ? tr.insertText('|', selection.head) : tr;
      const lines = [];
      doc.descendants((node) => void (node.isTextblock && lines.push(node.textContent)));
      return lines;
    });
  }

  /** How many changes the editor has made to the shared document. */
  ownUpdates() {
    return this.tab.evaluate(() => window.ownUpdates);
  }

  setOnline(isOnline) {
    return this.tab.evaluate((on) => (on ? window.provider.connect() : window.provider.disconnect()), isOnline);
  }

  close() {
    return this.tab.close();
  }
}
