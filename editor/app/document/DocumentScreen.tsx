import './document.css';

import { ArrowLeft, BookMarked, Braces, Ellipsis, FileCode, FileDown, Tags, Users } from 'lucide-react';
import { type ReactNode, Suspense, lazy, memo, useEffect, useState, useSyncExternalStore } from 'react';
import { Link, useSearchParams } from 'wouter';

import { download } from '../api';
import { useProfile } from '../profile';
import { ProsePage } from '../prose/ProsePage';
import { Panel, PanelButtons } from '../review/Panel';
import { Review, ReviewContext } from '../review/review';
import { AccountMenu } from '../ui/AccountMenu';
import { Boundary, Notice } from '../ui/Notice';
import { Menu, MenuItem } from '../ui/controls';
import { ask, openDialog } from '../ui/overlays';
import { Fields, References } from './Library';
import { Share } from './Share';
import { Presence, ProblemText, SaveStatus } from './Status';
import { Tabs } from './Tabs';
import { useRoots } from './hooks';
import { DocumentLink, type LinkState } from './link';
import { PAGE_ROOTS, pagesOf } from './lists';

const CanvasPage = lazy(async () => {
  // Labels are measured in it. With no connection another font has to do.
  const [module] = await Promise.all([import('../canvas/CanvasPage'), document.fonts.load('14px "Inter Diagram"').catch(() => {})]);
  return { default: module.CanvasPage };
});

export function DocumentScreen({ id }: { id: string }): ReactNode {
  const profile = useProfile();
  const [link] = useState(() => new DocumentLink(id, profile));
  useEffect(() => () => link.close(), [link]);
  const [review] = useState(() => new Review(link));
  useEffect(() => review.follow(), [review]);
  const state = useSyncExternalStore(link.subscribe, () => link.state);
  const { isReady, isOnline, problem, mayEdit } = state;

  return (
    <ReviewContext value={review}>
      <header className="bar">
        <Link href="/" className="icon" aria-label="All documents" title="All documents"><ArrowLeft size={18} aria-hidden /></Link>
        {isReady ? <Heading link={link} state={state} /> : <h1 className="brand">Remora</h1>}
        <AccountMenu />
      </header>
      <div className="desk">
        <main className="document">
          {isReady && problem && <p className="banner" role="alert"><ProblemText problem={problem} /> {state.isSaved || 'Your latest edits are only on this device.'}</p>}
          {isReady && <Pages link={link} mayEdit={mayEdit} />}
          {!isReady && problem && <Notice title="It cannot be opened"><p><ProblemText problem={problem} /></p></Notice>}
          {!isReady && !problem && isOnline === false && <Notice title="Waiting for the relay"><p>This device has no copy of the document yet.</p></Notice>}
        </main>
        {isReady && <Panel />}
      </div>
    </ReviewContext>
  );
}

function Heading({ link, state }: { link: DocumentLink; state: LinkState }): ReactNode {
  const metadata = link.doc.getMap('metadata');
  const title = useRoots(link.doc, { maps: ['metadata'] }, () => String(metadata.get('title') ?? 'Untitled Document'));
  const [typed, setTyped] = useState<string>();
  useEffect(() => void (document.title = `${title} · Remora`), [title]);

  const rename = (name: string): void => {
    setTyped(name);
    if (name.trim()) link.doc.transact(() => (metadata.set('title', name.trim()), metadata.set('updatedAt', Date.now())));
  };
  const editTags = (): void =>
    ask(['Tags', 'Save'], { tags: { label: 'Tags, with commas between', value: [metadata.get('tags') ?? []].flat().join(', '), isOptional: true } }, ({ tags }) =>
      link.call('set_tags', { tags: tags.split(',') }),
    );
  const exportAs = async (format: string, extension: string): Promise<void> =>
    download(`${title}.${extension}`, new Blob([(await link.call<{ content: string }>('export_document', { format })).content]));

  return (
    <>
      <h1 className="hidden">{title}</h1>
      <input
        className="title"
        aria-label="Title"
        maxLength={1000}
        value={typed ?? title}
        readOnly={!state.mayEdit}
        onChange={({ target }) => rename(target.value)}
        onBlur={() => setTyped(undefined)}
        onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
      />
      <SaveStatus {...state} />
      <Presence link={link} />
      <PanelButtons />
      <button type="button" className="primary share" aria-label="Share" onClick={() => openDialog('Share', <Share link={link} />)}>
        <Users size={16} aria-hidden />
        <span>Share</span>
      </button>
      <Menu icon={Ellipsis} label="Document">
        <MenuItem icon={Braces} label="Fields" run={() => openDialog('Fields', <Fields link={link} />)} />
        {state.mayEdit && <MenuItem icon={Tags} label="Tags" run={editTags} />}
        <MenuItem icon={BookMarked} label="References" run={() => openDialog('References', <References link={link} />)} />
        <MenuItem icon={FileDown} label="Export as Markdown" run={() => exportAs('markdown', 'md')} />
        <MenuItem icon={FileCode} label="Export as HTML" run={() => exportAs('html', 'html')} />
      </Menu>
    </>
  );
}

/** It is spared the changes of the indicator, which come with every key. */
const Pages = memo(({ link, mayEdit }: { link: DocumentLink; mayEdit: boolean }): ReactNode => {
  const [pages, [parameters, setParameters]] = [useRoots(link.doc, PAGE_ROOTS, pagesOf), useSearchParams()];
  // The page stays when someone else puts another before it.
  const [first] = useState(pages[0]?.id);
  const page = pages.find(({ id }) => id === (parameters.get('page') ?? first)) ?? pages[0];
  if (!page) return null;
  const Surface = page.surface === 'prose' ? ProsePage : CanvasPage;
  return (
    <>
      <Tabs link={link} pages={pages} current={page} mayEdit={mayEdit} open={(id) => setParameters({ page: id }, { replace: true })} />
      <Boundary key={page.id}>
        <Suspense>
          <Surface key={String(mayEdit)} link={link} page={page} mayEdit={mayEdit} />
        </Suspense>
      </Boundary>
    </>
  );
});
