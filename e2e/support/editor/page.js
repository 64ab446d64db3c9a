// Runs in the browser: Tiptap, y-prosemirror and stock y-websocket.

import { Editor, Extension } from '@tiptap/core';
import { yCursorPlugin, ySyncPlugin } from 'y-prosemirror';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';

import { extensions } from './schema.js';

const { url, docId, pageId, token } = Object.fromEntries(new URLSearchParams(location.search));
const ydoc = new Y.Doc();
const provider = new WebsocketProvider(url, docId, ydoc, { params: { token }, disableBc: true });
const fragment = ydoc.getXmlFragment(`prose:${pageId}`);
const binding = Extension.create({
  name: 'binding',
  addProseMirrorPlugins: () => [ySyncPlugin(fragment), yCursorPlugin(provider.awareness)],
});

Object.assign(window, { provider, ydoc, ownUpdates: 0 });
ydoc.on('update', (_, origin) => origin !== provider && window.ownUpdates++);
provider.once('synced', () => {
  window.editor = new Editor({ element: document.body, extensions: [...extensions, binding] });
});
