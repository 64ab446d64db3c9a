import { type ReactNode, useState } from 'react';

import { attempt } from '../ui/overlays';
import { useAnswer } from '../ui/useAnswer';
import type { DocumentLink } from './link';

interface Published {
  listed: boolean;
  url: string;
  stale: boolean;
}

export function Publish({ link }: { link: DocumentLink }): ReactNode {
  const [changes, setChanges] = useState(0);
  const { value } = useAnswer(() => link.saved().then(() => link.call<{ published: Published[] }>('list_published')), [changes]);
  if (!value) return null;
  const [copy] = value.published;
  const choose = (audience: string): Promise<boolean> =>
    attempt(async () => {
      await (audience === 'nobody' ? link.call('unpublish_document') : link.call('publish_document', { listed: audience === 'site' }));
      setChanges(changes + 1);
    });
  const audience = copy ? (copy.listed ? 'site' : 'link') : 'nobody';
  return (
    <>
      <label>
        Publish a copy on the web
        <select value={audience} onChange={({ target }) => choose(target.value)}>
          <option value="nobody">Not published</option>
          <option value="link">For anyone who has its link</option>
          <option value="site">Listed on the public site</option>
        </select>
      </label>
      {copy && (
        <div className="row published">
          <a href={copy.url} target="_blank" rel="noreferrer">{copy.url}</a>
          {copy.stale && <button type="button" onClick={() => choose(audience)}>Update the copy</button>}
        </div>
      )}
    </>
  );
}
