// Files that are pasted, dropped or chosen. The relay names each by its SHA-256.

import type { Editor, JSONContent } from '@tiptap/core';
import { toHexString } from 'lib0/buffer';
import { digest } from 'lib0/hash/sha256';

import { request } from '../api';
import { attempt } from '../ui/overlays';

/** Where a stored file is served, if `reference` names one. */
export function fileAddress(reference: unknown): string | undefined {
  const hash = /^(?:blob:\/\/)?([\da-f]{64})$/.exec(String(reference))?.[1];
  return hash && `/api/blobs/${hash}`;
}

async function upload(file: File): Promise<JSONContent> {
  // The browser's own digest is missing on plain http.
  const address = `blob://${toHexString(digest(new Uint8Array(await file.arrayBuffer())))}`;
  await request(fileAddress(address)!, file);
  if (file.type.startsWith('image/')) return { type: 'image', attrs: { src: address, alt: file.name } };
  return { type: 'fileRef', attrs: { blobRef: address, fileName: file.name, mimeType: file.type, fileSize: String(file.size) } };
}

/** Stores files and puts them at the caret. Returns whether there are any. */
export function insertFiles(editor: Editor, files: FileList | null | undefined): boolean {
  void attempt(async () => {
    const nodes = await Promise.all(Array.from(files ?? [], upload));
    const isGallery = nodes.length > 1 && nodes.every(({ type }) => type === 'image');
    for (const node of isGallery ? [{ type: 'gallery', content: nodes }] : nodes) {
      // What was selected when the upload began may be something else by now, so nothing is replaced.
      editor.chain().focus().insertContentAt(editor.state.selection.to, node).run();
    }
  });
  return Boolean(files?.length);
}

export function chooseFiles(editor: Editor, accept = ''): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true, accept });
  input.addEventListener('change', () => insertFiles(editor, input.files));
  input.click();
}
