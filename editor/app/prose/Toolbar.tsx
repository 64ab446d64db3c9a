import type { Editor } from '@tiptap/core';
import { useEditorState } from '@tiptap/react';
import { Ellipsis, Heading, MessageSquarePlus, Palette, Plus, Redo2, Table, Undo2 } from 'lucide-react';
import { type ReactNode, use } from 'react';

import type { DocumentLink } from '../document/link';
import { ReviewContext } from '../review/review';
import { IconButton, Menu, MenuItem, PALE, STRONG, Swatches, moveFocus } from '../ui/controls';
import { commentOnSelection } from './annotations';
import { type Command, INSERTS, MARKS, MORE_FORMATS, TABLE_COMMANDS, TEXT_BLOCKS, WRAPPERS, commandsForSelection } from './commands';

export function Toolbar({ editor, link }: { editor: Editor; link: DocumentLink }): ReactNode {
  const review = use(ReviewContext)!;
  // It is drawn again only when one of these changes.
  const { active, isInTable } = useEditorState({
    editor,
    selector: () => ({
      active: [...TEXT_BLOCKS, ...MARKS, ...WRAPPERS].filter(({ isOn }) => isOn?.(editor)).map(({ label }) => label),
      isInTable: editor.isActive('table'),
      offered: commandsForSelection(editor).map(({ label }) => label),
      selected: editor.state.selection.empty ? null : editor.getAttributes('image'),
    }),
  });
  const block = TEXT_BLOCKS.find(({ label }) => active.includes(label)) ?? { label: 'Style', icon: Heading };
  const buttons = (commands: Command[]): ReactNode =>
    commands.map(({ label, icon, run, isOn }) => (
      <IconButton key={label} label={label} icon={icon} isOn={isOn && active.includes(label)} onClick={() => run(editor, link)} />
    ));
  const items = (commands: Command[]): ReactNode =>
    commands.map(({ label, icon, run }) => <MenuItem key={label} label={label} icon={icon} run={() => run(editor, link)} />);
  const paint = (name: string) => (color: string | null) =>
    (color ? editor.chain().focus().setMark(name, { color }) : editor.chain().focus().unsetMark(name)).run();

  return (
    <div className="toolbar" role="toolbar" aria-label="Formatting" onKeyDown={moveFocus} onMouseDown={(event) => event.preventDefault()}>
      <IconButton icon={Undo2} label="Undo" onClick={() => editor.chain().focus().undo().run()} />
      <IconButton icon={Redo2} label="Redo" onClick={() => editor.chain().focus().redo().run()} />
      <hr />
      <Menu icon={block.icon} label="Kind of text" text={block.label}>{items(TEXT_BLOCKS)}</Menu>
      <hr />
      {buttons(MARKS)}
      <Menu icon={Palette} label="Colour">
        <Swatches label="Text" swatches={STRONG} choose={paint('textStyle')} />
        <Swatches label="Highlight" swatches={PALE} choose={paint('highlight')} />
      </Menu>
      <Menu icon={Ellipsis} label="More formatting">{items(MORE_FORMATS)}</Menu>
      <hr />
      {buttons(WRAPPERS)}
      <hr />
      <Menu icon={Plus} label="Add" text="Insert">{items(INSERTS)}</Menu>
      {isInTable && (
        <Menu icon={Table} label="Change" text="Table">
          {items(TABLE_COMMANDS)}
          <Swatches label="Cell" swatches={PALE} choose={(colour) => editor.chain().focus().setCellAttribute('backgroundColor', colour).run()} />
        </Menu>
      )}
      {buttons(commandsForSelection(editor))}
      <IconButton icon={MessageSquarePlus} label="Add a comment" onClick={() => commentOnSelection(editor, review)} />
    </div>
  );
}
