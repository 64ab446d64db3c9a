import './prose.css';

import { Editor } from '@tiptap/core';
import { Collaboration } from '@tiptap/extension-collaboration';
import { CollaborationCaret } from '@tiptap/extension-collaboration-caret';
import { Placeholder } from '@tiptap/extensions';
import { type MouseEvent, type ReactNode, use, useLayoutEffect, useRef, useState } from 'react';

import { useHash } from '../document/hooks';
import type { DocumentLink } from '../document/link';
import type { Page } from '../document/lists';
import { type Review, ReviewContext } from '../review/review';
import { Margin } from './Margin';
import { Outline } from './Outline';
import { Queries } from './Queries';
import { Toolbar } from './Toolbar';
import { annotations } from './annotations';
import { behaviour } from './behaviour';
import { Citations } from './citations';
import { decorations } from './decorations';
import { ATOMS, STRUCTURE } from './schema';
import { slashMenu } from './slash';
import { Slots } from './slots';
import { withView } from './views';

interface Props {
  link: DocumentLink;
  page: Page;
  mayEdit: boolean;
}

function mount(element: HTMLElement | null, { link, page, mayEdit }: Props, citations: Citations, review: Review, slots: Slots): Editor {
  const fragment = link.doc.getXmlFragment(`prose:${page.id}`);
  return new Editor({
    element,
    editable: mayEdit,
    autofocus: mayEdit && fragment.length === 0,
    injectCSS: false,
    // Tiptap would add this class only after the page had been laid out without it.
    editorProps: { attributes: { class: 'tiptap', role: 'textbox', 'aria-label': 'Text', 'aria-multiline': 'true' } },
    extensions: [
      ...STRUCTURE,
      ...ATOMS.map((atom) => withView(atom, { link, citations })),
      Collaboration.configure({ fragment }),
      CollaborationCaret.configure({ provider: link.provider, user: link.provider.awareness.getLocalState()?.user }),
      Placeholder.configure({ placeholder: 'Write, or type / for more' }),
      behaviour(link),
      decorations(link, slots),
      annotations(review, page.id, slots),
      slashMenu(link),
    ],
  });
}

/** By its id, or a heading by the name that it has in Markdown files. */
function blockNamed(page: HTMLElement, name: string): Element | undefined {
  const slug = ({ textContent }: Element): string => textContent.trim().toLowerCase().replaceAll(' ', '-').replaceAll(/[^\p{L}\p{N}_-]/gu, '');
  return page.querySelector(`#${CSS.escape(name)}`) ?? Array.from(page.querySelectorAll('h1, h2, h3, h4, h5, h6')).find((it) => slug(it) === name.toLowerCase());
}

/** It must stay with one page, and with one right to edit. */
export function ProsePage(props: Props): ReactNode {
  const [{ link, mayEdit }, holder, [editor, setEditor]] = [props, useRef<HTMLDivElement>(null), useState<Editor>()];
  const [review, [slots], hash] = [use(ReviewContext)!, useState(() => new Slots()), useHash()];
  // Tiptap's own component would build the whole page twice.
  useLayoutEffect(() => {
    const citations = new Citations(link);
    const [mounted, stopFollowing] = [mount(holder.current, props, citations, review, slots), citations.follow()];
    setEditor(mounted);
    return () => {
      mounted.destroy();
      stopFollowing();
    };
  }, [link]);
  useLayoutEffect(() => void (hash && blockNamed(holder.current!, hash)?.scrollIntoView()), [hash]);

  /** Nothing else leads past a table or code at the very end. */
  const writeBeneath = ({ target, currentTarget, clientY }: MouseEvent): void => {
    if (!editor?.isEditable || target !== currentTarget || clientY < editor.view.dom.getBoundingClientRect().bottom) return;
    const { doc } = editor.state;
    if (doc.lastChild?.type.name !== 'paragraph') editor.commands.insertContentAt(doc.content.size, { type: 'paragraph' });
    editor.commands.focus('end');
  };

  return (
    <div className="prose">
      {editor && mayEdit && <Toolbar editor={editor} link={link} />}
      <div className="sheet" onClick={writeBeneath} tabIndex={mayEdit ? undefined : 0}>
        {editor && <Outline editor={editor} />}
        <div ref={holder} />
        {editor && <Margin editor={editor} pageId={props.page.id} slots={slots} />}
        {editor && <Queries editor={editor} slots={slots} />}
      </div>
    </div>
  );
}
