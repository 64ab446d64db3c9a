// Every operation, route and socket, as every kind of caller.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { operationOf } from './support/agent.js';
import { calls, fill } from './support/calls.js';
import { localDocument } from './support/docushark.js';
import { Issuer } from './support/issuer.js';
import { Relay, root } from './support/relay.js';
import { startResolver } from './support/resolver.js';
import { AUTH, AUTH_RESPONSE, DIALECTS, JOIN, Socket, jsonFrame, refusedUpgrade } from './support/socket.js';
import { App, Visitor } from './support/visitor.js';
import { until } from './support/wait.js';

const issuer = await Issuer.start();
const env = { ...issuer.env, RELAY_DOI_URL: await startResolver(), RELAY_REVOCATION_BEARER: 'push', RELAY_TENANCY_MODE: 'shared' };
const relay = await Relay.start({ env: { ...env, RELAY_MCP_EXPOSE: 'public', RELAY_OAUTH_CHANGES_PER_MINUTE: '0' } });
const [admin, app, ana] = [await relay.agent(await relay.token('admin')), await App.register(relay), await Visitor.add(relay, 'ana', '--role', 'owner')];
const { tools } = await admin.listTools();

const [NONE, VIEW, SUGGEST, EDIT, OWN] = [0, 1, 2, 3, 4];
const member = (name) => relay.token(name, '--role', 'member');
const [revoked, now] = [await relay.token('revoked'), Math.floor(Date.now() / 1000)];
await relay.revoke('revoked');

/** `level` is what each has on a document in the folder `team`. One with none at all is not let in. */
const callers = {
  nobody: { token: '' },
  'a made-up token': { token: `remora_${'a'.repeat(32)}` },
  'a revoked token': { token: revoked },
  'an expired token': { token: await issuer.sign('late', { iat: now - 500, exp: now - 100 }) },
  "another workspace's owner": { token: await relay.token('admin', '--workspace', 'other'), level: NONE, writes: true, isForeign: true },
  'a member without a share': { token: await member('outsider'), level: NONE, writes: true },
  'a viewer without a share': { token: await relay.token('onlooker', '--role', 'viewer'), level: NONE },
  'a viewer with an edit share': { token: await relay.token('viewer', '--role', 'viewer'), level: VIEW, share: ['viewer', 'edit'] },
  'a member with a view share': { token: await member('reader'), level: VIEW, writes: true, share: ['reader', 'view'] },
  'a read token': { token: await relay.token('read', '--scope', 'read'), level: VIEW },
  'an app that may read': { token: (await app.connect(ana, { access: 'read' })).access_token, level: VIEW, isApp: true },
  'a token for other folders': { token: await relay.token('elsewhere', '--path', 'tea', '--path', 'team/inner'), level: VIEW, writes: true, hasFolders: true },
  'a token that suggests': { token: await relay.token('suggests', '--scope', 'suggest'), level: SUGGEST },
  'an app that may suggest': { token: (await app.connect(ana, { access: 'suggest' })).access_token, level: SUGGEST, isApp: true },
  'a member with an edit share': { token: await member('writer'), level: EDIT, writes: true, share: ['writer', 'edit'] },
  'a token for the folder': { token: await relay.token('inside', '--path', '/Team/'), level: OWN, writes: true, hasFolders: true },
  'an app that may write': { token: (await app.connect(ana)).access_token, level: OWN, writes: true, isApp: true },
  'an owner': { token: await relay.token('mira'), level: OWN, writes: true },
};

const each = (rule, names) => names.split(/\s+/).map((name) => [name, rule]);
const RULES = Object.fromEntries([
  ...each(NONE, 'list_documents get_skills list_icons resolve_doi get_storage query_documents search search_sources get_changes'),
  ...each('create', 'create_document'),
  ...each(VIEW, `get_document get_outline get_prose get_table get_page get_shape render_page export_document list_fields
    list_files get_file list_references fetch_source check_links list_comments list_suggestions list_history get_diff list_published`),
  ...each(SUGGEST, 'add_comment reply_to_comment resolve_comment reject_suggestion'),
  ...each(EDIT, `set_tags save_version revert rename_document move_document batch set_prose edit_text insert_block delete_block move_block insert_section
    restructure_outline edit_table set_fields add_file add_reference update_reference delete_reference set_citation_style
    generate_diagram add_shape add_shapes connect update_shape delete_shape reorder_shapes arrange_page add_prose_page
    rename_prose_page reorder_prose_pages delete_prose_page add_canvas_page rename_canvas_page reorder_canvas_page delete_canvas_page`),
  ...each(OWN, 'share_document transfer_document delete_document delete_version publish_document unpublish_document'),
]);
const REFUSALS = [undefined, /^ERR_VIEW_FORBIDDEN/, /^ERR_EDIT_FORBIDDEN/, /^ERR_EDIT_FORBIDDEN/, /^ERR_DELETE_FORBIDDEN/];

const isForSuggesting = (tool) => RULES[operationOf(tool)] === SUGGEST || tool.inputSchema.properties.suggest;

async function documentFor({ share }) {
  const made = await admin.call(...calls[0]);
  if (share) await admin.call('share_document', { docId: made.id, user: share[0], permission: share[1] });
  return made;
}

describe('operations', () => {
  test('each has a rule here, and a call', () => {
    const names = new Set(tools.map(operationOf));
    assert.deepEqual(new Set(Object.keys(RULES)), names);
    assert.deepEqual(new Set(calls.map(([name]) => name)), names);
  });

  for (const [kind, caller] of Object.entries(callers)) {
    test(`as ${kind}`, async () => {
      const { token, level, writes, isForeign } = caller;
      if (level === undefined) {
        for (const { name } of tools) assert.equal((await relay.post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } }, { token })).status, 401);
        return;
      }
      const [agent, results] = [await relay.agent(token), [await documentFor(caller)]];
      assert.deepEqual((await agent.listTools()).tools, tools.filter((tool) => writes || tool.annotations.readOnlyHint || (level === SUGGEST && isForSuggesting(tool))));
      assert.equal((await agent.attempt('create_document')).isError, !writes);
      assert.equal((await agent.call('list_documents')).documents.some(({ id }) => id === results[0].id), level >= VIEW);

      for (const [name, template] of calls.slice(1)) {
        const { inputSchema } = tools.find((tool) => operationOf(tool) === name);
        const [args, isAllowed] = [fill({ docId: inputSchema.properties.docId && results[0].id, ...template }, results), level >= (template?.suggest ? SUGGEST : RULES[name])];
        if (!isAllowed) assert.match(await agent.refusal(name, args), isForeign ? /^ERR_UNKNOWN_DOC/ : REFUSALS[RULES[name]], name);
        results.push(await (isAllowed ? agent : admin).call(name, args));
      }
    });
  }
});

describe('routes', () => {
  const body = 'bytes';
  const hash = createHash('sha256').update(body).digest('hex');
  const isAnyone = () => true;
  const isValid = ({ level }) => level !== undefined;
  const isWriter = ({ writes }) => Boolean(writes);
  const isEditor = (caller) => isValid(caller) && !caller.isApp;
  // In another workspace the id names nothing, or a document of the caller's own.
  const has = (needed) => (caller) => isEditor(caller) && (caller.isForeign || caller.level >= needed);
  // These take a secret or a cookie, and no token stands in for that.
  const isNobody = () => false;
  const ROUTES = [
    ...each(isAnyone, `GET/ GET/health GET/ready GET/metrics GET/version GET/sign-in GET/sign-in/style.css GET/sign-in/provider
      GET/openapi.json GET/SKILL.md GET/llms.txt GET/site/style.css GET/site/tools.js GET/api/public/search GET/p/{workspace}{path:.*} GET/s/{secret} GET/s/{secret}/{hash}
      GET/signed-out GET/worker.js GET/assets/{name} GET/sign-in/callback GET/join POST/sign-out GET/.well-known/oauth-authorization-server GET/.well-known/oauth-protected-resource
      GET/.well-known/jwks.json POST/oauth/register POST/oauth/token POST/oauth/revoke POST/api/v1/auth/device/code
      POST/api/v1/auth/device/token`),
    ...each(isValid, 'POST/mcp GET/api/blobs/{hash} HEAD/api/blobs/{hash} POST/api/v1/blobs/{hash}/download-url'),
    ...each(isValid, 'POST/api/ops/{name} GET/api/ops'),
    ...each(isEditor, 'GET/api/editor/profile GET/api/docs GET/api/v1/usage GET/api/collections GET/api/v1/style-profiles'),
    ...each((it) => isEditor(it) && it.writes, 'POST/api/editor/canvas'),
    ...each((it) => isEditor(it) && it.writes && !it.hasFolders, 'PUT/api/collections PUT/api/v1/style-profiles'),
    ...each(has(VIEW), `GET/api/editor/citations/{id} GET/api/editor/review/{id} GET/api/docs/{id}/publish GET/api/docs/{id} GET/api/docs/{id}/ydoc GET/api/docs/{id}/recovery
      GET/api/docs/{id}/recovery/{point}`),
    ...each(has(EDIT), 'PUT/api/docs/{id} PUT/api/docs/{id}/collection POST/api/docs/{id}/recovery/capture'),
    ...each(has(OWN), 'POST/api/docs/{id}/publish DELETE/api/docs/{id}/publish POST/api/docs/{id}/share POST/api/docs/{id}/transfer POST/api/docs/{id}/recovery/{point}/restore DELETE/api/docs/{id}'),
    ...each(isWriter, 'POST/api/blobs/{hash} POST/api/v1/blobs/{hash}/upload-url POST/api/v1/blobs/{hash}/finalize'),
    ...each(isNobody, `GET/d/{id} GET/account POST/account GET/device POST/device GET/oauth/authorize POST/oauth/authorize
      POST/api/v1/internal/revoke POST/api/v1/internal/workspace/{workspace}/purge-member`),
  ].map(([route, admits]) => [...route.match(/^([A-Z]+)(.*)/).slice(1), admits]);

  test('each one in the source has a rule here', () => {
    const files = readdirSync(join(root, 'relay/src'), { recursive: true }).filter((name) => name.endsWith('.rs'));
    const source = files.map((name) => readFileSync(join(root, 'relay/src', name), 'utf8')).join('');
    const paths = source.matchAll(/(?:(?:route|resource)\(\s*\[?|: &str = )"(\/[^"]*)"/g);
    assert.deepEqual(new Set(Array.from(paths, ([, path]) => path)), new Set(ROUTES.map(([, path]) => path)));
  });

  for (const [kind, caller] of Object.entries(callers)) {
    test(`as ${kind}`, async () => {
      const headers = { authorization: `Bearer ${caller.token}`, origin: relay.url, 'content-type': 'application/x-www-form-urlencoded' };
      const { id } = await documentFor(caller);
      const json = JSON.stringify({ ...localDocument(id), shares: [], newOwnerId: 'mira' });
      for (const [method, path, admits] of ROUTES) {
        const sent = method.startsWith('P') ? { body: path === '/account' ? 'action=agents-off' : path.includes('blobs') ? body : json } : {};
        const url = relay.url + path.replaceAll(/{(\w+)}/g, (_, name) => ({ hash, id, workspace: 'default' })[name] ?? 'list_documents');
        const response = await fetch(url, { method, headers, redirect: 'manual', ...sent });
        if (caller.isForeign) assert.doesNotMatch(await response.text(), /Alpha/);
        const isRefused = [401, 403].includes(response.status) || response.headers.get('location')?.startsWith('/sign-in?next');
        assert.deepEqual([!isRefused, response.status < 500], [Boolean(admits(caller)), true], `${method} ${path}`);
      }
    });
  }

  test("a file is not found from another workspace, and the issuer's secret takes back a member's shares", async () => {
    const { token } = callers["another workspace's owner"];
    const { blobRef } = await (await admin.page('A')).call('add_file', { fileName: 'a.txt', base64: btoa('ours'), position: 'end' });
    assert.equal((await fetch(`${relay.url}/api/blobs/${blobRef}`, { headers: { authorization: `Bearer ${token}` } })).status, 404);

    const socket = await Socket.join(relay, (await documentFor({ share: ['leaver', 'edit'] })).id, await issuer.sign('leaver', { role: 'member' }));
    const request = { method: 'POST', headers: { authorization: 'Bearer push' }, body: '{"user_id":"leaver"}' };
    assert.deepEqual(await (await fetch(`${relay.url}/api/v1/internal/workspace/default/purge-member`, request)).json(), { purged: 1 });
    assert.equal((await socket.closed).reason, 'ERR_VIEW_FORBIDDEN');
  });
});

describe('sockets', () => {
  for (const [kind, caller] of Object.entries(callers)) {
    test(`as ${kind}`, async () => {
      const { token, level, isApp, isForeign } = caller;
      const { id: docId, prosePageId } = await documentFor(caller);
      if (level >= VIEW && !isApp) {
        for (const dialect of DIALECTS) await (await Socket.join(relay, docId, token, { dialect })).type(prosePageId, 'Alpha', '!');
        const { content } = (await admin.call('get_prose', { docId, pageId: prosePageId })).page;
        return assert.equal(content.match(/Alpha(!*)/)[1], level >= EDIT ? '!!' : '');
      }
      const [socket, isValid] = [await Socket.open(relay.socketUrl), level === NONE];
      socket.send(jsonFrame(AUTH, token), jsonFrame(JOIN, { docId }));
      assert.equal((await socket.json(AUTH_RESPONSE)).success, isValid);
      assert.match(await until(() => socket.errors[0]), isValid ? /^ERR_(VIEW_FORBIDDEN|UNKNOWN_DOC)/ : /^ERR_NOT_AUTHENTICATED/);
      if (isForeign) assert.deepEqual((await Socket.join(relay, docId, token)).lines(prosePageId), []);
      else assert.equal((await refusedUpgrade(`${relay.socketUrl}/${docId}?token=${token}`))[0], isValid ? 403 : 401);
    });
  }

  test('a workspace has only so many editors and connections, and a closed one makes room', async () => {
    const own = await Relay.start({ env: issuer.env, settings: '[tenancy.limits]\nmax_ws_connections_per_workspace = 3\nmax_editors_per_workspace = 1' });
    const [editor, viewer] = [await issuer.sign('ana'), await issuer.sign('vi', { role: 'viewer' })];
    const allowed = await issuer.sign('bo', { wsp: [{ id: 'default', role: 'owner', region: 'default', editor_limit: 0 }] });
    const sockets = await Promise.all([0, 1, 2, 3].map(() => Socket.open(own.socketUrl)));
    const show = async (socket, token) => {
      const earlier = socket.frames.length;
      socket.send(jsonFrame(AUTH, token));
      return (await socket.json(AUTH_RESPONSE, earlier)).error;
    };

    assert.deepEqual([await show(sockets[0], editor), await show(sockets[0], editor)], [undefined, undefined]);
    assert.equal(await show(sockets[1], editor), 'ERR_EDITOR_LIMIT');
    assert.deepEqual([await show(sockets[1], viewer), await show(sockets[2], allowed)], [undefined, undefined]);
    assert.equal(await show(sockets[3], viewer), 'ERR_WORKSPACE_CONNECTION_LIMIT');
    assert.equal((await refusedUpgrade(`${own.socketUrl}/any?token=${editor}`))[0], 429);
    await Promise.all([sockets[0].close(), sockets[2].close()]);
    await until(async () => !(await show(sockets[3], editor)));
  });
});
