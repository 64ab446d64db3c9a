import 'katex/dist/katex.css';

import { render } from 'katex';

export function typeset(latex: string, element: HTMLElement, displayMode: boolean): void {
  render(latex, element, { displayMode, throwOnError: false, strict: false, maxSize: 50 });
}
