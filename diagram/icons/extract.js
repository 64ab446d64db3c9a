// Prints icons.jsonl: the icons in chosen.txt, with their artwork. The sets are among e2e's packages.
//
//     node diagram/icons/extract.js > diagram/icons/icons.jsonl

const { readFileSync } = require('node:fs');

/** @param {string} source Such as `tabler:cloud`. */
function artwork(source) {
  const [prefix, name] = source.split(':');
  const set = require(`../../e2e/node_modules/@iconify-json/${prefix}/icons.json`);
  if (!set.icons[name]) throw new Error(`There is no icon ${source}.`);
  const { left = 0, top = 0, width = 16, height = 16, body } = { ...set, ...set.icons[name] };
  return { viewBox: [left, top, width, height].join(' '), body };
}

let category = '';
let number = 0;
for (const line of readFileSync(`${__dirname}/chosen.txt`, 'utf8').split('\n')) {
  category = line.match(/^\[(.*)\]$/)?.[1] ?? category;
  const [id, name, source, aliases] = line.split(' | ');
  if (!source || id.startsWith('#')) continue;
  const icon = { number: number++, id: `builtin:${id}`, name, category, aliases: aliases?.split(', ') ?? [] };
  console.log(JSON.stringify({ ...icon, ...artwork(source) }));
}
