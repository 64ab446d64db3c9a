import '@fontsource-variable/inter';
import './ui/ui.css';

import { createRoot } from 'react-dom/client';
import { Route, Switch } from 'wouter';

import { DocumentScreen } from './document/DocumentScreen';
import { forgetDevice } from './document/copies';
import { Home } from './home/Home';
import { ProfileContext, loadProfile } from './profile';
import { Boundary } from './ui/Notice';
import { Overlays } from './ui/overlays';
import { followTheme } from './ui/theme';

async function keepForOffline(): Promise<void> {
  await navigator.serviceWorker.register('/worker.js');
  const { active } = await navigator.serviceWorker.ready;
  const loaded = performance.getEntriesByType('resource').map(({ name }) => name);
  active?.postMessage(loaded.filter((url) => url.startsWith(`${location.origin}/assets/`)));
}

async function start(): Promise<void> {
  followTheme();
  if (location.pathname === '/signed-out') {
    await forgetDevice();
    return location.replace('/sign-in');
  }
  createRoot(document.getElementById('app')!).render(
    <ProfileContext value={await loadProfile()}>
      <Boundary>
        <Switch>
          <Route path="/d/:id">{() => <DocumentScreen key={location.pathname} id={decodeURIComponent(location.pathname.slice(3))} />}</Route>
          <Route component={Home} />
        </Switch>
      </Boundary>
      <Overlays />
    </ProfileContext>,
  );
  // Browsers have no service workers on plain http, apart from on loopback.
  if (isSecureContext) setTimeout(keepForOffline, 1000);
}

void start();
