// The relay's HTTP routes, as the person who is signed in.

import { nanoid } from 'nanoid';

/** A refusal, or with the status 0 no answer at all. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly code?: string,
  ) {
    super(message);
  }
}

export async function request<T>(path: string, body?: BodyInit, headers?: HeadersInit): Promise<T> {
  const response = await fetch(path, body === undefined ? {} : { method: 'POST', body, headers }).catch(() => {
    throw new ApiError('The relay cannot be reached, and this needs it. Try again when you are back online.', 0);
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const message = response.status === 401 ? 'You have been signed out. Sign in again to go on.' : (answer.message ?? answer.error);
  throw new ApiError(message ?? `The relay answered ${response.status}.`, response.status, answer.code);
}

/** Runs one of the operations that agents have as tools. */
export function call<T>(operation: string, args: object = {}): Promise<T> {
  const headers = { 'idempotency-key': nanoid() };
  const send = (): Promise<T> => request(`/api/ops/${operation}`, JSON.stringify(args), headers);
  // The key makes it safe to repeat a call whose answer was lost.
  return send().catch((error: ApiError) => (error.status === 0 ? send() : Promise.reject(error)));
}

export const documentPath = (id: string): string => `/d/${encodeURIComponent(id)}`;

/** The part of an address on this relay that the router takes. */
export const ownPath = (url: string): string => url.slice(new URL(url).origin.length);

export function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement('a'), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
