import './home.css';

import { Ellipsis, FileText, Files, Folder, FolderInput, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';

import { call, documentPath } from '../api';
import { Copy, remembered } from '../document/copies';
import { useProfile } from '../profile';
import { AccountMenu } from '../ui/AccountMenu';
import { Notice } from '../ui/Notice';
import { Menu, MenuItem } from '../ui/controls';
import { ask, attempt } from '../ui/overlays';
import { dateAndTime } from '../ui/time';
import { Results } from './Results';

interface Listed {
  id: string;
  name: string;
  folder: string;
  tags?: string[];
  modifiedAt: number;
}

const REFRESH_EVERY = 5000;
/** A long listing is fetched less often, so that an open tab costs the relay the same in any workspace. */
const PAUSE_PER_DOCUMENT = 5;
const PAGE_LENGTH = 200;
const isWithin = (folder: string, outer: string): boolean => !outer || `${folder}/`.toLowerCase().startsWith(`${outer}/`.toLowerCase());

/** Every folder that holds something, and those above it. */
function foldersOf(documents: Listed[]): string[] {
  const paths = documents.flatMap(({ folder }) => folder.split('/').map((_, at, names) => names.slice(0, at + 1).join('/')));
  const distinct = new Map(paths.filter(Boolean).map((path) => [path.toLowerCase().replaceAll('/', '\0'), path]));
  return Array.from(distinct.keys()).toSorted().map((key) => distinct.get(key)!);
}

function useDocuments(): [Listed[] | undefined, () => Promise<void>] {
  const profile = useProfile();
  const [documents, setDocuments] = useState<Listed[]>();
  const refresh = useCallback(async () => {
    const fetching = call<{ documents: Listed[] }>('list_documents').then((answer) => answer.documents);
    setDocuments(await remembered(profile, 'documents', fetching));
  }, [profile]);
  useEffect(() => {
    void attempt(refresh);
  }, [refresh]);
  const pause = Math.max(REFRESH_EVERY, (documents?.length ?? 0) * PAUSE_PER_DOCUMENT);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refresh().catch(() => {}), pause);
    return () => clearInterval(timer);
  }, [refresh, pause]);
  return [documents, refresh];
}

export function Home(): ReactNode {
  const [profile, [documents, refresh], [, navigate], [parameters]] = [useProfile(), useDocuments(), useLocation(), useSearchParams()];
  const [[search, setSearch], [length, setLength]] = [useState(''), useState(PAGE_LENGTH)];
  const [folder, folders, mayWrite] = [parameters.get('folder') ?? '', foldersOf(documents ?? []), profile.role !== 'viewer'];
  const shown = documents?.filter((it) => isWithin(it.folder, folder) && it.name.toLowerCase().includes(search.toLowerCase()));

  const create = (replace: boolean): Promise<boolean> =>
    attempt(async () => navigate(documentPath((await call<Listed>('create_document', { folder })).id), { replace }));
  const move = (what: object, value: string, then: (folder: string) => void): void =>
    ask(['Move to a folder', 'Move'], { to: { label: 'Folder, such as plans/2027', value, hints: folders, isOptional: true } }, async ({ to }) => {
      await call('move_document', { ...what, folder: to || '/' }).then(refresh);
      then(to);
    });
  const remove = ({ id, name }: Listed): void =>
    ask([`Delete ${name}?`, 'Delete', 'It is deleted for everyone, with its history. This cannot be undone.'], {}, () =>
      call('delete_document', { docId: id }).then(refresh),
    );

  // Someone who has just joined an empty workspace can start typing at once.
  const isFirstVisit = parameters.has('welcome') && documents?.length === 0 && mayWrite;
  useEffect(() => void (isFirstVisit && create(true)), [isFirstVisit]);
  useEffect(() => void (document.title = 'Remora'), []);

  const list = (
    <>
      <ul>
        {shown?.slice(0, length).map((it) => (
          <li key={it.id}>
            <FileText size={18} aria-hidden />
            <Link href={documentPath(it.id)}>
              {it.name}
              <small>{[it.folder, ...(it.tags ?? []).map((tag) => `#${tag}`)].join(' ')}</small>
            </Link>
            {new Copy(profile, it.id).unsavedMarks().length > 0 && <small className="warning">Open it to save your offline edits</small>}
            <time>{dateAndTime(it.modifiedAt)}</time>
            {mayWrite && (
              <Menu icon={Ellipsis} label={`Actions for ${it.name}`}>
                <MenuItem icon={FolderInput} label="Move to a folder" run={() => move({ docId: it.id }, it.folder, () => {})} />
                <MenuItem icon={Trash2} label="Delete" run={() => remove(it)} />
              </Menu>
            )}
          </li>
        ))}
      </ul>
      {shown && shown.length > length && <button type="button" onClick={() => setLength(length + PAGE_LENGTH)}>Show more</button>}
      {shown?.length === 0 && <Notice title={search ? 'No title has that in it' : 'Nothing is here yet'} />}
    </>
  );

  return (
    <>
      <header className="bar">
        <Link href="/" className="brand">Remora</Link>
        <input type="search" aria-label="Search" placeholder="Search" value={search} onChange={({ target }) => setSearch(target.value)} />
        <AccountMenu />
      </header>
      <div className="home">
        <nav aria-label="Folders">
          {['', ...folders].map((path) => (
            <Link
              key={path}
              href={path ? `/?${new URLSearchParams({ folder: path })}` : '/'}
              aria-current={path.toLowerCase() === folder.toLowerCase() ? 'page' : undefined}
              style={{ marginLeft: `${path.split('/').length - 1}rem` }}
            >
              {path ? <Folder size={16} aria-hidden /> : <Files size={16} aria-hidden />}
              {path.split('/').at(-1) || 'All documents'}
            </Link>
          ))}
        </nav>
        <main>
          <div className="row">
            <h1>{folder || 'All documents'}</h1>
            {mayWrite && folder && <button type="button" onClick={() => move({ fromFolder: folder }, folder, () => navigate('/'))}>Move or rename</button>}
            {mayWrite && <button type="button" className="primary" onClick={() => create(false)}><Plus size={16} aria-hidden />New document</button>}
          </div>
          {search.trim() ? <Results search={search} folder={folder}>{list}</Results> : list}
          <p className="quiet">To write with an agent, give it the address <code>{profile.mcpUrl}</code></p>
        </main>
      </div>
    </>
  );
}
