// The relay's icons. They are many, so this is fetched only for a page that has one.

import { type ReactNode, type SVGProps, useState } from 'react';

import catalogue from '../../../diagram/icons/icons.jsonl';

interface Entry {
  id: string;
  name: string;
  aliases: string[];
  viewBox: string;
  body: string;
}

const ICONS = new Map(catalogue.trim().split('\n').map((line): Entry => JSON.parse(line)).map((icon) => [icon.id, icon]));

export function Icon({ id, ...place }: SVGProps<SVGSVGElement> & { id: string }): ReactNode {
  const icon = ICONS.get(id);
  return icon && <svg {...place} viewBox={icon.viewBox} aria-hidden dangerouslySetInnerHTML={{ __html: icon.body }} />;
}

export function IconPicker({ choose }: { choose: (id: string) => void }): ReactNode {
  const [search, setSearch] = useState('');
  const found = Array.from(ICONS.values()).filter(({ name, aliases }) => [name, ...aliases].join(' ').toLowerCase().includes(search.toLowerCase()));
  return (
    <>
      <input type="search" aria-label="Find an icon" placeholder="Find an icon" value={search} onChange={({ target }) => setSearch(target.value)} />
      <div className="icons">
        {found.map(({ id, name }) => (
          <button key={id} type="button" aria-label={name} title={name} onClick={() => choose(id)}>
            <Icon id={id} width={24} height={24} />
          </button>
        ))}
      </div>
      <button type="button" onClick={() => choose('')}>No icon</button>
    </>
  );
}
