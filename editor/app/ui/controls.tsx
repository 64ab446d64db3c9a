import type { LucideIcon } from 'lucide-react';
import { type ComponentProps, type CSSProperties, type KeyboardEvent, type ReactNode, useId, useRef } from 'react';

import { attempt } from './overlays';

type IconButtonProps = ComponentProps<'button'> & { icon: LucideIcon; label: string; isOn?: boolean };

export function IconButton({ icon: Icon, label, isOn, ...rest }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="icon" aria-label={label} title={label} aria-pressed={isOn} {...rest}>
      <Icon size={17} aria-hidden />
    </button>
  );
}

/** Moves the focus among a group's buttons with the arrow keys. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  const buttons = Array.from(event.currentTarget.querySelectorAll<HTMLElement>('button:enabled, a')).filter((it) => it.checkVisibility());
  const at = buttons.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  event.stopPropagation();
  buttons.at((at + step) % buttons.length)?.focus();
}

interface MenuProps {
  icon: LucideIcon;
  label: string;
  /** Shown on the button, beside the icon. */
  text?: string;
  children: ReactNode;
}

export function Menu({ icon: Icon, label, text, children }: MenuProps): ReactNode {
  const [id, button] = [useId(), useRef<HTMLButtonElement>(null)];
  const place = (menu: HTMLElement): void => {
    const { left, bottom } = button.current!.getBoundingClientRect();
    menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
    menu.style.top = `${Math.max(8, Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8))}px`;
    menu.querySelector('button')?.focus();
  };
  return (
    <>
      <button type="button" ref={button} className="icon" aria-label={text ? `${label}: ${text}` : label} title={label} popoverTarget={id}>
        <Icon size={17} aria-hidden />
        {text && <span>{text}</span>}
      </button>
      <div
        id={id}
        popover="auto"
        className="menu"
        onToggle={(event) => event.newState === 'open' && place(event.currentTarget)}
        onClick={(event) => event.currentTarget.hidePopover()}
        onKeyDown={moveFocus}
      >
        {children}
      </div>
    </>
  );
}

export function MenuItem({ icon: Icon, label, run }: { icon: LucideIcon; label: string; run: () => unknown }): ReactNode {
  return (
    <button type="button" onClick={() => attempt(run)}>
      <Icon size={16} aria-hidden />
      {label}
    </button>
  );
}

/** A colour's name, and its value. Null is none. */
export type Swatch = [string, string | null];

export function Swatches({ label, swatches, choose }: { label: string; swatches: Swatch[]; choose: (colour: string | null) => void }): ReactNode {
  return (
    <fieldset className="swatches">
      <legend>{label}</legend>
      {swatches.map(([name, colour]) => (
        <button
          key={name}
          type="button"
          aria-label={`${label}: ${name}`}
          title={name}
          className={colour ? '' : 'none'}
          style={{ '--swatch': colour } as CSSProperties}
          onClick={() => choose(colour)}
        />
      ))}
    </fieldset>
  );
}

export const PALE: Swatch[] = [['None', null], ['Grey', '#e8ecf1'], ['Red', '#ffd9d6'], ['Yellow', '#fff1b8'], ['Green', '#d3f3dc'], ['Blue', '#d9e8ff'], ['Violet', '#e9ddff']];
export const STRONG: Swatch[] = [['Automatic', null], ['Grey', '#6b7685'], ['Red', '#d63c32'], ['Orange', '#c26a08'], ['Green', '#21894a'], ['Blue', '#2f72dd'], ['Violet', '#8659db']];
