// A DOI resolver that redirects to a registry, as doi.org does.

import { serve } from './mock.js';

/** As Crossref answers: its own type names, lists for strings, nulls, and much else. */
export const WORK = {
  DOI: '10.1234/tides',
  type: 'journal-article',
  title: 'On Tides',
  subtitle: [],
  author: [{ given: 'Mei', family: 'Li', sequence: 'first', affiliation: [] }, { name: 'The Sea Board' }],
  'container-title': 'Ocean Letters',
  ISSN: ['1234-5678'],
  volume: '7',
  page: '1-9',
  issued: { 'date-parts': [[2020, 3]] },
  'published-online': { 'date-parts': [[null]] },
  reference: [{ key: 'one of hundreds' }],
};

/** `10.1234/to/<url>` redirects to that URL. */
export function startResolver() {
  return serve((request, response) => {
    const [, target] = decodeURIComponent(request.url).split('/to/');
    const wantsCsl = request.headers.accept === 'application/vnd.citationstyles.csl+json';
    if (target || request.url === '/10.1234/tides') response.writeHead(302, { location: target ?? '/registry' }).end();
    else if (request.url === '/registry' && wantsCsl) response.end(JSON.stringify(WORK));
    else response.writeHead(404).end();
  });
}
