import type { Editor } from '@tiptap/core';
import { useEditorState } from '@tiptap/react';
import { type ReactNode, memo } from 'react';

import { eachBlock } from './behaviour';

export function Outline({ editor }: { editor: Editor }): ReactNode {
  const headings = useEditorState({
    editor,
    selector() {
      const found: [level: number, text: string][] = [];
      eachBlock(editor.state.doc, (block) => block.type.name === 'heading' && found.push([Number(block.attrs.level), block.textContent]));
      return found;
    },
  });
  const top = Math.min(...headings.map(([level]) => level));
  return (
    <nav className="outline" aria-label="Outline">
      {headings.map(([level, text], at) => text && <Entry key={at} editor={editor} at={at} depth={level - top} text={text} />)}
    </nav>
  );
}

const Entry = memo(({ editor, at, depth, text }: { editor: Editor; at: number; depth: number; text: string }): ReactNode => {
  // A smooth scroll would miss, since blocks have no true height until they have been seen.
  const go = (): void => editor.view.dom.querySelectorAll(':is(h1, h2, h3, h4, h5, h6):not(.atom *)')[at]?.scrollIntoView();
  return <button type="button" style={{ paddingLeft: 10 + 12 * depth }} onClick={go}>{text}</button>;
});
