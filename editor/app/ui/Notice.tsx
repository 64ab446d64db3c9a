import { Component, type ReactNode } from 'react';

export function Notice({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="notice">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Shows that a part has failed, which most often means that its code could not be fetched. */
export class Boundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    return (
      <Notice title="This cannot be shown just now">
        <p>You may be offline. What you have written is kept.</p>
        <button type="button" onClick={() => location.reload()}>Reload</button>
      </Notice>
    );
  }
}
