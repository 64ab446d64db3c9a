import { CircleUser, LogOut, Settings, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';

import { useProfile } from '../profile';
import { Menu, MenuItem } from './controls';
import { switchTheme } from './theme';

export function AccountMenu(): ReactNode {
  const { user, role, workspace } = useProfile();
  return (
    <Menu icon={CircleUser} label="Account">
      <p>{user}, {role} of {workspace}</p>
      <MenuItem icon={SunMoon} label="Switch between light and dark" run={switchTheme} />
      <MenuItem icon={Settings} label="Apps, members and password" run={() => location.assign('/account')} />
      <form method="post" action="/sign-out">
        <button><LogOut size={16} aria-hidden />Sign out</button>
      </form>
    </Menu>
  );
}
