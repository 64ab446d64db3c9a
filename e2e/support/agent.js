// An agent, on the official MCP client.

import assert from 'node:assert/strict';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

/** HTML without the block ids that the relay made up. */
export const withoutIds = (html) => html.replaceAll(/ id="blk-[\w-]{10}"/g, '');

const ALIASES = { search_sources: 'search', fetch_source: 'fetch' };
export const toolName = (operation) => ALIASES[operation] ?? `docushark_${operation}`;
export const operationOf = ({ name }) => Object.keys(ALIASES).find((it) => ALIASES[it] === name) ?? name.replace('docushark_', '');

export class Agent extends Client {
  static async connect(url, token) {
    const agent = new Agent({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await agent.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    return agent;
  }

  /** One that starts `relay mcp` for itself. */
  static async start(command, args, options) {
    const agent = new Agent({ name: 'test', version: '1' });
    await agent.connect(new StdioClientTransport({ command, args: ['mcp', ...args], ...options }));
    return agent;
  }

  attempt(tool, args = {}) {
    return this.callTool({ name: toolName(tool), arguments: args });
  }

  /** The result of a call that must succeed. */
  async call(tool, args) {
    const result = await this.attempt(tool, args);
    assert(!result.isError, `${tool} was refused: ${result.content[0].text}`);
    return result.structuredContent;
  }

  /** The message of a call that must be refused. */
  async refusal(tool, args) {
    const result = await this.attempt(tool, args);
    assert(result.isError, `${tool} was not refused: ${result.content[0].text}`);
    return result.content[0].text;
  }

  /** The prose page of a new document. */
  async page(content, format) {
    const { id, prosePageId } = await this.call('create_document', { content, format });
    return new Page(this, id, prosePageId);
  }
}

/** One prose page, as one agent works on it. */
export class Page {
  constructor(agent, docId, pageId) {
    Object.assign(this, { agent, docId, pageId });
  }

  /** The same page for another agent. */
  as(agent) {
    return new Page(agent, this.docId, this.pageId);
  }

  call(tool, args) {
    return this.agent.call(tool, { docId: this.docId, pageId: this.pageId, ...args });
  }

  refusal(tool, args) {
    return this.agent.refusal(tool, { docId: this.docId, pageId: this.pageId, ...args });
  }

  write(content, args) {
    return this.call('set_prose', { content, ...args });
  }

  async read(args) {
    return (await this.call('get_prose', args)).page;
  }

  async markdown(args) {
    return (await this.read({ format: 'markdown', ...args })).content;
  }

  async html() {
    return withoutIds((await this.read()).content);
  }

  /** Its block ids, in order. */
  async ids() {
    return Array.from((await this.read()).content.matchAll(/ id="([^"]+)"/g), (match) => match[1]);
  }
}
