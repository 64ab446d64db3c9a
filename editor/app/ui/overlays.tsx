// What lies over a screen: one dialog at a time, and messages that pass.

import { X } from 'lucide-react';
import { type ReactNode, useId, useSyncExternalStore } from 'react';

let shown: { dialog?: ReactNode; message?: string } = {};
let notify = (): void => {};
let timer = 0;

function show(change: typeof shown): void {
  shown = { ...shown, ...change };
  notify();
}

function subscribe(listener: () => void): () => void {
  notify = listener;
  return () => (notify = () => {});
}

export function Overlays(): ReactNode {
  const { dialog, message } = useSyncExternalStore(subscribe, () => shown);
  return (
    <>
      {dialog}
      {/* As a popover it is above a dialog. */}
      {message && <p key={message} className="toast" role="alert" popover="manual" ref={(it) => it?.showPopover()}>{message}</p>}
    </>
  );
}

export function tell(message: string): void {
  show({ message });
  clearTimeout(timer);
  timer = setTimeout(() => show({ message: undefined }), 6000);
}

/** Runs an action, and tells the person if it fails. Returns whether it worked. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    tell(error instanceof Error ? error.message : String(error));
    return false;
  }
}

function Dialog({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <dialog ref={open} aria-labelledby={id} onClose={({ currentTarget }) => currentTarget.isConnected && show({ dialog: undefined })}>
      <h2 id={id}>{title}</h2>
      {children}
      <button type="button" className="icon close" aria-label="Close" onClick={closeDialog}>
        <X size={17} aria-hidden />
      </button>
    </dialog>
  );
}

const open = (dialog: HTMLDialogElement | null): void => dialog?.showModal();
export const closeDialog = (): void => document.querySelector('dialog')?.close();

export function openDialog(title: string, content: ReactNode): void {
  show({ dialog: <Dialog key={performance.now()} title={title}>{content}</Dialog> });
}

export interface Question {
  label: string;
  value?: string | null;
  /** Values to suggest. */
  hints?: string[];
  isLong?: boolean;
  isOptional?: boolean;
}

export function Field({ name, label, value, hints, isLong, isOptional }: Question & { name: string }): ReactNode {
  const [list, input] = [useId(), { name, defaultValue: value ?? '', required: !isOptional, autoComplete: 'off' }];
  return (
    <label>
      {label}
      {isLong ? <textarea rows={4} spellCheck={false} {...input} /> : <input list={hints && list} {...input} />}
      {hints && <datalist id={list}>{hints.map((hint) => <option key={hint} value={hint} />)}</datalist>}
    </label>
  );
}

interface FormProps<Name extends string> {
  act: (answers: Record<Name, string>) => unknown;
  className?: string;
  children: ReactNode;
}

/** It keeps what was typed if its action fails. */
export function Form<Name extends string>({ act, ...rest }: FormProps<Name>): ReactNode {
  const submit = async (form: HTMLFormElement): Promise<void> => {
    if (await attempt(() => act(Object.fromEntries(new FormData(form)) as Record<Name, string>))) form.reset();
  };
  return <form {...rest} onSubmit={(event) => (event.preventDefault(), submit(event.currentTarget))} />;
}

/** Opens a dialog with a form, which closes once `act` has worked. */
export function ask<Name extends string>(
  [title, verb, warning]: [string, string, string?],
  questions: Record<Name, Question>,
  act: (answers: Record<Name, string>) => unknown,
): void {
  openDialog(
    title,
    <Form<Name> act={async (answers) => (await act(answers), closeDialog())}>
      {warning && <p>{warning}</p>}
      {Object.entries<Question>(questions).map(([name, question]) => <Field key={name} name={name} {...question} />)}
      <button className={warning ? 'danger' : 'primary'}>{verb}</button>
    </Form>,
  );
}
