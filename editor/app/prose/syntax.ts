import { common, createLowlight } from 'lowlight';

export interface Token {
  from: number;
  to: number;
  /** Its CSS classes. */
  kind: string;
}

type Nodes = ReturnType<typeof lowlight.highlight>['children'];

/** Longer code stays plain, since it is coloured again at every key. */
const LONGEST = 30_000;
const lowlight = createLowlight(common);

export function tokenize(language: string, code: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  const visit = (nodes: Nodes, kind: string): void => {
    for (const node of nodes) {
      if (node.type === 'element') visit(node.children, (node.properties.className as string[]).join(' '));
      if (node.type === 'text') tokens.push({ from: at, to: (at += node.value.length), kind });
    }
  };
  if (lowlight.registered(language) && code.length <= LONGEST) visit(lowlight.highlight(language, code).children, '');
  return tokens.filter(({ kind }) => kind);
}
