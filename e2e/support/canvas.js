// A canvas page, as an agent works on it.

import { Page } from './agent.js';

export class Canvas extends Page {
  static async create(agent) {
    const { id, canvasPageId } = await agent.call('create_document');
    return new Canvas(agent, id, canvasPageId);
  }

  async shapes(filters) {
    return (await this.call('get_page', filters)).shapes;
  }

  async shape(id) {
    return (await this.call('get_shape', { id })).shape;
  }

  async problems() {
    return (await this.call('render_page', { format: 'svg' })).problems;
  }

  /** Adds rectangles, given as `{id: [x, y]}`. */
  boxes(places) {
    const shapes = Object.entries(places).map(([id, [x, y]]) => ({ kind: 'rectangle', id, x, y }));
    return this.call('add_shapes', { shapes });
  }

  /** The stored shapes, as an editor has them. */
  of(socket) {
    return socket.ydoc.getMap(`shapes:${this.pageId}`);
  }
}
