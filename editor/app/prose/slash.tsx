// The menu that a slash opens.

import { Extension } from '@tiptap/core';
import { Suggestion, type SuggestionOptions, type SuggestionProps } from '@tiptap/suggestion';
import { type Root, createRoot } from 'react-dom/client';

import type { DocumentLink } from '../document/link';
import { type Command, INSERTS, TEXT_BLOCKS, WRAPPERS } from './commands';

const COMMANDS = [...TEXT_BLOCKS, ...WRAPPERS, ...INSERTS];
const optionId = (at: number): string => `slash-${at}`;

const render: SuggestionOptions<Command, Command>['render'] = () => {
  let open: { props: SuggestionProps<Command, Command>; root: Root; unmount: () => void } | undefined;
  let chosen = 0;
  const draw = (): void => {
    const { props: { items, command, editor }, root } = open!;
    editor.view.dom.setAttribute('aria-activedescendant', optionId(chosen));
    root.render(
      items.length > 0 && (
        <div className="menu slash" role="listbox" aria-label="Insert" tabIndex={0} onMouseDown={(event) => event.preventDefault()}>
          {items.map((item, at) => (
            <div
              key={item.label}
              id={optionId(at)}
              role="option"
              aria-selected={at === chosen}
              ref={(it) => void (at === chosen && it?.scrollIntoView({ block: 'nearest' }))}
              onClick={() => command(item)}
            >
              <item.icon size={16} aria-hidden />
              {item.label}
            </div>
          ))}
        </div>
      ),
    );
  };
  return {
    onStart(props) {
      const element = document.createElement('div');
      [open, chosen] = [{ props, root: createRoot(element), unmount: props.mount(element) }, 0];
      draw();
    },
    onUpdate(props) {
      // Someone else's typing moves the menu, and must not move the choice.
      if (props.query !== open!.props.query) chosen = 0;
      open!.props = props;
      draw();
    },
    onKeyDown({ event: { key } }) {
      const [items, step] = [open?.props.items ?? [], { ArrowDown: 1, ArrowUp: -1 }[key]];
      if (items.length === 0 || (!step && key !== 'Enter' && key !== 'Tab')) return false;
      if (!step) return (open!.props.command(items[chosen]!), true);
      chosen = (chosen + step + items.length) % items.length;
      return (draw(), true);
    },
    onExit({ editor }) {
      if (!editor.isDestroyed) editor.view.dom.removeAttribute('aria-activedescendant');
      open?.unmount();
      open?.root.unmount();
      open = undefined;
    },
  };
};

export const slashMenu = (link: DocumentLink): Extension =>
  Extension.create({
    name: 'slashMenu',
    // Its keys come before those of lists and tables.
    priority: 200,
    addProseMirrorPlugins() {
      return [
        Suggestion<Command, Command>({
          editor: this.editor,
          char: '/',
          allow: ({ editor }) => !editor.isActive('codeBlock') && !editor.isActive('code'),
          items: ({ query }) => COMMANDS.filter(({ label }) => label.toLowerCase().replaceAll(' ', '').includes(query.toLowerCase())),
          command: ({ editor, range, props }) => editor.commands.deleteRange(range) && props.run(editor, link),
          render,
        }),
      ];
    },
  });
