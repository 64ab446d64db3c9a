// What a reader sees in a piece of HTML, in a form that two spellings of it share.

import { parseFragment } from 'parse5';

const MARKS = { strong: 'bold', b: 'bold', em: 'italic', i: 'italic', s: 'strike', del: 'strike', strike: 'strike' };
const OTHER_MARKS = new Set(['code', 'sub', 'sup', 'u', 'mark']);
const STRUCTURE = /^(blockquote|ul|ol|li|table|tr|td|th)$/;
const LINES = /^(p|h[1-6]|div|center|section|figure|figcaption|details|summary|dl|dt|dd)$/;

/** Lines of text, each with the blocks around it and its marks spelled out. */
export function visible(html) {
  const lines = [];
  let [runs, box] = [[], ''];

  function endLine(path) {
    const last = runs.at(-1);
    if (last) last.text = last.text.replace(/ $/, '');
    const text = runs.map((run) => (run.marks && run.text ? `⟨${run.marks}|${run.text}⟩` : run.text)).join('');
    // A callout shows its kind as a style, and the reference as a word.
    const shown = text.replace(/^\[![a-z]+\] ?/i, '');
    if (shown) {
      lines.push(`${path}: ${box}${shown}`);
      box = '';
    }
    runs = [];
  }

  function addText(source, marks) {
    const last = runs.at(-1);
    let text = source.replaceAll(/[ \t\n\r\f]+/g, ' ');
    if (!last || last.text.endsWith(' ')) text = text.replace(/^ /, '');
    if (last?.marks === marks) last.text += text;
    else if (text) runs.push({ marks, text });
  }

  function walk(node, path, marks) {
    if (node.nodeName === '#text') return addText(node.value, [...new Set(marks)].toSorted().join());
    const attrs = Object.fromEntries((node.attrs ?? []).map(({ name, value }) => [name, value]));
    const tag = 'data-callout' in attrs ? 'blockquote' : node.tagName;
    const children = (...args) => node.childNodes?.forEach((child) => walk(child, ...args));
    const block = (line) => (endLine(path), lines.push(`${path.replace(/\/h\d$/, '')}/${line}`));

    if (tag === 'script' || tag === 'style') return;
    if (tag === 'input') return void (box = `[${'checked' in attrs}] `);
    if (tag === 'br') return block('br');
    if (tag === 'hr') return block('hr');
    if (tag === 'img') return block(`img ${address(attrs.src)} ${JSON.stringify([attrs.alt || '', attrs.title || ''])}`);
    if (tag === 'pre') return block(`pre ${language(node)} ${JSON.stringify(textOf(node).replace(/\n+$/, ''))}`);
    if (tag === 'a' && 'href' in attrs) return children(path, [...marks, `link ${address(attrs.href)} ${attrs.title ?? ''}`]);
    if (MARKS[tag] || OTHER_MARKS.has(tag)) return children(path, [...marks, MARKS[tag] ?? tag]);
    if (!STRUCTURE.test(tag) && !LINES.test(tag)) return children(path, marks);

    // An item outside any list shows as part of one.
    if (tag === 'li' && !/\/(ul|ol \d+)$/.test(path)) {
      const siblings = node.parentNode.childNodes.filter((it) => it.tagName);
      if (siblings[siblings.indexOf(node) - 1]?.tagName !== 'li') block('ul');
      return walk(node, `${path}/ul`, marks);
    }
    const name = tag === 'ol' ? `ol ${attrs.start ?? 1}` : tag;
    const inner = STRUCTURE.test(tag) || /^h\d/.test(tag) ? `${path}/${name}` : path;
    if (STRUCTURE.test(tag)) block(name);
    else endLine(path);
    if ('data-checked' in attrs) box = `[${attrs['data-checked']}] `;
    children(inner, marks);
    endLine(inner);
  }

  walk(parseFragment(html), '', []);
  endLine('');
  return lines;
}

const textOf = (node) => node.value ?? (node.childNodes ?? []).map(textOf).join('');

const language = (pre) => pre.childNodes[0]?.attrs?.find(({ name }) => name === 'class')?.value.replace('language-', '') ?? '';

/** An address without the percent-encoding that makes no difference to where it leads. */
const address = (url = '') => URL.parse(url.replaceAll('%5C', '\\'), 'x://base/')?.href.replaceAll(/%(5B|5D|60|7C|5E|7B|7D)/g, decodeURIComponent) ?? url;
