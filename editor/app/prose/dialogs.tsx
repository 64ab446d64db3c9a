// The questions that go with links and atoms.

import type { Editor } from '@tiptap/core';
import type { Attrs } from '@tiptap/pm/model';
import { NodeSelection } from '@tiptap/pm/state';

import { References, referencesOf } from '../document/Library';
import type { DocumentLink } from '../document/link';
import { fieldsOf, setField } from '../document/lists';
import { Field, Form, ask, closeDialog, openDialog, tell } from '../ui/overlays';

type Save = (attrs: Attrs) => void;

const formula = ({ latex }: Attrs, save: Save): void => ask(['Formula', 'Save'], { latex: { label: 'LaTeX', value: latex, isLong: true } }, save);

const QUESTIONS: Record<string, (attrs: Attrs, save: Save, link: DocumentLink) => void> = {
  mathInline: formula,
  mathBlock: formula,
  image: ({ alt, width }, save) =>
    ask(
      ['Image', 'Save'],
      { alt: { label: 'Description', value: alt, isOptional: true }, width: { label: 'Width, such as 320 or 50%', value: width, isOptional: true } },
      (answers) => save({ alt: answers.alt || null, width: answers.width || null, height: null }),
    ),
  fieldRef({ name }, save, { doc }) {
    const fields = fieldsOf(doc);
    const questions = {
      name: { label: 'Name', value: name, hints: [...fields.keys(), 'today', 'now'] },
      value: { label: 'New value, if it is to change', isOptional: true },
    };
    ask(['Field', 'Save'], questions, (answers) => {
      if (answers.value) setField(doc, answers.name.trim(), answers.value);
      save({ name: answers.name.trim() });
    });
  },
  citationInline({ refId, locator }, save, link) {
    const references = referencesOf(link.doc);
    if (references.length === 0) {
      tell('Add a reference first, and then cite it.');
      return openDialog('References', <References link={link} />);
    }
    openDialog(
      'Citation',
      <Form<'refId' | 'locator'> act={(answers) => (save({ refId: answers.refId, locator: answers.locator || null, label: '' }), closeDialog())}>
        <label>
          Reference
          <select name="refId" defaultValue={refId}>{references.map(([id, title]) => <option key={id} value={id}>{title}</option>)}</select>
        </label>
        <Field name="locator" label="Place, such as p. 4" value={locator} isOptional />
        <button className="primary">Save</button>
      </Form>,
    );
  },
};

export function insertAtom(editor: Editor, link: DocumentLink, type: string): void {
  QUESTIONS[type]!({}, (attrs) => editor.chain().focus().insertContent({ type, attrs }).run(), link);
}

/** Returns whether there is anything to ask about it. */
export function editSelectedAtom(editor: Editor, link: DocumentLink): boolean {
  const { selection } = editor.state;
  if (!(selection instanceof NodeSelection) || !editor.isEditable) return false;
  const { type, attrs } = selection.node;
  QUESTIONS[type.name]?.(attrs, (changed) => editor.chain().focus().updateAttributes(type, changed).run(), link);
  return type.name in QUESTIONS;
}

export function editLink(editor: Editor): void {
  const question = { label: 'Address, or nothing to remove the link', value: editor.getAttributes('link').href, isOptional: true };
  ask(['Link', 'Save'], { address: question }, ({ address }) => {
    const href = /^[\w-]+(\.[\w-]+)+(\/|$)/.test(address) ? `https://${address}` : address.trim();
    if (href && !editor.can().setLink({ href })) throw new Error('A link cannot have that kind of address.');
    const chain = editor.chain().focus().extendMarkRange('link');
    if (!href) chain.unsetLink().run();
    else if (editor.state.selection.empty && !editor.isActive('link')) chain.insertContent({ type: 'text', text: href, marks: [{ type: 'link', attrs: { href } }] }).run();
    else chain.setLink({ href }).run();
  });
}

export function editLanguage(editor: Editor): void {
  const hints = ['bash', 'c', 'css', 'go', 'html', 'java', 'javascript', 'json', 'python', 'rust', 'sql', 'typescript', 'yaml'];
  ask(['Code', 'Save'], { language: { label: 'Language', value: editor.getAttributes('codeBlock').language, hints, isOptional: true } }, ({ language }) =>
    editor.chain().focus().updateAttributes('codeBlock', { language: language.trim() || null }).run(),
  );
}
