const system = matchMedia('(prefers-color-scheme: dark)');

function apply(): void {
  document.documentElement.dataset.theme = localStorage.theme ?? (system.matches ? 'dark' : 'light');
}

export function followTheme(): void {
  apply();
  system.addEventListener('change', apply);
}

/** Choosing what the system has goes back to following it. */
export function switchTheme(): void {
  const wantsDark = document.documentElement.dataset.theme === 'light';
  if (wantsDark === system.matches) localStorage.removeItem('theme');
  else localStorage.theme = wantsDark ? 'dark' : 'light';
  apply();
}
