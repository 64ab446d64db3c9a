import './prose.css';

import type { Editor } from '@tiptap/core';
import { Collaboration } from '@tiptap/extension-collaboration';
import { CollaborationCaret } from '@tiptap/extension-collaboration-caret';
import { Placeholder } from '@tiptap/extensions';
import { EditorContent, useEditor, useEditorState } from '@tiptap/react';
import { type MouseEvent, type ReactNode, useEffect, useState } from 'react';

import type { DocumentLink } from '../document/link';
import type { Page } from '../document/lists';
import { Toolbar } from './Toolbar';
import { behaviour, eachBlock } from './behaviour';
import { Citations } from './citations';
import { decorations } from './decorations';
import { ATOMS, STRUCTURE } from './schema';
import { slashMenu } from './slash';
import { withView } from './views';

export function ProsePage({ link, page, mayEdit }: { link: DocumentLink; page: Page; mayEdit: boolean }): ReactNode {
  const [citations] = useState(() => new Citations(link));
  useEffect(() => citations.follow(), [citations]);
  const [options] = useState(() => {
    const fragment = link.doc.getXmlFragment(`prose:${page.id}`);
    return {
      editable: mayEdit,
      autofocus: mayEdit && fragment.length === 0,
      injectCSS: false,
      editorProps: { attributes: { role: 'textbox', 'aria-label': 'Text', 'aria-multiline': 'true' } },
      extensions: [
        ...STRUCTURE,
        ...ATOMS.map((atom) => withView(atom, { link, citations })),
        Collaboration.configure({ fragment }),
        CollaborationCaret.configure({ provider: link.provider, user: link.provider.awareness.getLocalState()?.user }),
        Placeholder.configure({ placeholder: 'Write, or type / for more' }),
        behaviour(link),
        decorations(link),
        slashMenu(link),
      ],
    };
  });
  const editor = useEditor(options);
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), [editor]);

  /** Nothing else leads past a table or code at the very end. */
  const writeBeneath = ({ target, currentTarget, clientY }: MouseEvent): void => {
    if (!mayEdit || target !== currentTarget || clientY < editor.view.dom.getBoundingClientRect().bottom) return;
    const { doc } = editor.state;
    if (doc.lastChild?.type.name !== 'paragraph') editor.commands.insertContentAt(doc.content.size, { type: 'paragraph' });
    editor.commands.focus('end');
  };

  return (
    <div className="prose">
      {mayEdit && <Toolbar editor={editor} link={link} />}
      <div className="sheet" onClick={writeBeneath} tabIndex={mayEdit ? undefined : 0}>
        <Outline editor={editor} />
        <EditorContent editor={editor} />
      </div>
    </div>
  );
}

function Outline({ editor }: { editor: Editor }): ReactNode {
  const headings = useEditorState({
    editor,
    selector() {
      const found: [level: number, text: string][] = [];
      eachBlock(editor.state.doc, ({ type, attrs, textContent }) => type.name === 'heading' && found.push([Number(attrs.level), textContent]));
      return found;
    },
  });
  const top = Math.min(...headings.map(([level]) => level));
  const goTo = (at: number): void => editor.view.dom.querySelectorAll(':is(h1, h2, h3, h4, h5, h6):not(.atom *)')[at]?.scrollIntoView({ behavior: 'smooth' });
  return (
    <nav className="outline" aria-label="Outline">
      {headings.map(([level, text], at) => text && (
        <button key={at} type="button" style={{ paddingLeft: 10 + 12 * (level - top) }} onClick={() => goTo(at)}>{text}</button>
      ))}
    </nav>
  );
}
