import { type ReactNode, useEffect, useState } from 'react';

import { useProfile } from '../profile';
import { Field, Form, attempt, tell } from '../ui/overlays';
import { Publish } from './Publish';
import type { DocumentLink } from './link';

interface Sharing {
  owner: string | null;
  shares: { user: string; level: string }[];
}

const LEVELS = (
  <>
    <option value="edit">Can edit</option>
    <option value="view">Can view</option>
  </>
);

export function Share({ link }: { link: DocumentLink }): ReactNode {
  const [profile, [sharing, setSharing]] = [useProfile(), useState<Sharing>()];
  useEffect(() => void attempt(() => link.call<Sharing>('get_document').then(setSharing)), [link]);
  const isOwner = profile.role === 'owner' || (profile.role === 'member' && sharing?.owner === profile.user);
  const address = location.origin + location.pathname;

  const share = async (user: string, permission: string): Promise<void> =>
    setSharing(await (permission === 'owner' ? link.call<Sharing>('transfer_document', { user }) : link.call<Sharing>('share_document', { user, permission })));
  const copy = (): Promise<boolean> => attempt(() => navigator.clipboard.writeText(address).then(() => tell('The link is copied.')));

  return (
    <>
      {isOwner && (
        <Form<'user' | 'permission'> className="row" act={({ user, permission }) => share(user, permission)}>
          <Field name="user" label="Member" hints={profile.members.filter((name) => name !== profile.user)} />
          <select name="permission" aria-label="Access">{LEVELS}</select>
          <button className="primary">Add</button>
        </Form>
      )}
      <ul className="rows" aria-label="Who has access">
        {sharing?.owner && <li><span>{sharing.owner}</span><small>Owner</small></li>}
        {sharing?.shares.map(({ user, level }) => (
          <li key={user}>
            <span>{user}</span>
            <select aria-label={`Access of ${user}`} value={level} disabled={!isOwner} onChange={({ target }) => attempt(() => share(user, target.value))}>
              {LEVELS}
              <option value="owner">Make the owner</option>
              <option value="none">Remove</option>
            </select>
          </li>
        ))}
      </ul>
      <p className="quiet">The workspace's owners have access too. The link works only for those who do.</p>
      <div className="row">
        <input aria-label="Link" readOnly value={address} onFocus={({ target }) => target.select()} />
        {isSecureContext && <button type="button" onClick={copy}>Copy</button>}
      </div>
      {isOwner && <Publish link={link} />}
    </>
  );
}
