// Offers the site to the browser's own agent, where the browser has WebMCP.

const site = document.currentScript.dataset.site;
const context = document.modelContext ?? navigator.modelContext;

/** @param {string} address */
async function read(address) {
  const response = await fetch(address);
  return { content: [{ type: 'text', text: response.ok ? await response.text() : `The site answered ${response.status}.` }], isError: !response.ok };
}

/**
 * @param {string} name
 * @param {string} description
 * @param {Record<string, string>} inputs What each argument means.
 * @param {(args: Record<string, string>) => string} address
 */
function offer(name, description, inputs, address) {
  const properties = Object.fromEntries(Object.entries(inputs).map(([key, meaning]) => [key, { type: 'string', description: meaning }]));
  const inputSchema = { type: 'object', properties, required: Object.keys(inputs) };
  context?.registerTool({ name, description, inputSchema, annotations: { readOnlyHint: true }, execute: (args) => read(address(args)) });
}

/** It is on this site, whatever was asked for. @param {string} path */
function markdownOf(path) {
  const { pathname } = new URL(path, location.origin + site);
  return `${site}${(pathname.startsWith(site) ? pathname.slice(site.length) : pathname.slice(1)).replace(/\.md$/, '')}.md`;
}

offer('remora_site_pages', "List this site's pages.", {}, () => `${site}llms.txt`);
offer('remora_site_page', 'Read one page as Markdown.', { path: 'Its path or address.' }, ({ path }) => markdownOf(path));
offer('remora_site_search', "Search this site's pages.", { query: 'The words to look for.' }, ({ query }) =>
  `/api/public/search?${new URLSearchParams({ workspace: decodeURIComponent(site.split('/')[2]), q: query })}`,
);
