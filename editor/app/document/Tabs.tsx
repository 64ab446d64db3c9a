import { ArrowLeft, ArrowRight, ChevronDown, FileText, Pencil, Plus, Shapes, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';

import { Menu, MenuItem, moveFocus } from '../ui/controls';
import { ask } from '../ui/overlays';
import type { DocumentLink } from './link';
import type { Page, Surface } from './lists';

interface Props {
  link: DocumentLink;
  pages: Page[];
  current: Page;
  mayEdit: boolean;
  open: (id: string) => void;
}

const ICONS = { prose: FileText, canvas: Shapes };

export function Tabs({ link, pages, current, mayEdit, open }: Props): ReactNode {
  const { id: pageId, name, surface } = current;
  const siblings = pages.filter((page) => page.surface === surface).map(({ id }) => id);
  const place = siblings.indexOf(pageId);

  const add = async (kind: Surface): Promise<void> => open((await link.call<Page>(`add_${kind}_page`)).id);
  const rename = (): void =>
    ask(['Rename the page', 'Rename'], { name: { label: 'Name', value: name } }, (answers) => link.call(`rename_${surface}_page`, { pageId, ...answers }));
  const shift = (by: number): Promise<unknown> =>
    link.call(surface === 'prose' ? 'reorder_prose_pages' : 'reorder_canvas_page', { order: siblings.toSpliced(place, 1).toSpliced(place + by, 0, pageId) });
  const remove = (): void =>
    ask([`Delete ${name}?`, 'Delete', 'The page and all that is on it are deleted for everyone.'], {}, () => link.call(`delete_${surface}_page`, { pageId }));

  return (
    <nav className="tabs" aria-label="Pages" onKeyDown={moveFocus}>
      {pages.map((page) => {
        const Icon = ICONS[page.surface];
        return (
          <div key={page.id} className={page === current ? 'current' : undefined}>
            <button type="button" aria-current={page === current ? 'page' : undefined} onClick={() => open(page.id)}>
              <Icon size={15} aria-hidden />
              {page.name}
            </button>
            {mayEdit && page === current && (
              <Menu icon={ChevronDown} label="This page">
                <MenuItem icon={Pencil} label="Rename" run={rename} />
                {place > 0 && <MenuItem icon={ArrowLeft} label="Move left" run={() => shift(-1)} />}
                {place < siblings.length - 1 && <MenuItem icon={ArrowRight} label="Move right" run={() => shift(1)} />}
                {siblings.length > 1 && <MenuItem icon={Trash2} label="Delete" run={remove} />}
              </Menu>
            )}
          </div>
        );
      })}
      {mayEdit && (
        <Menu icon={Plus} label="Add a page">
          <MenuItem icon={FileText} label="Prose page" run={() => add('prose')} />
          <MenuItem icon={Shapes} label="Canvas page" run={() => add('canvas')} />
        </Menu>
      )}
    </nav>
  );
}
