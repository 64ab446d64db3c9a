import { UNREPEATABLE, type operations } from './operations.js';

export type Operation = keyof operations;
export type Arguments<Name extends Operation> = operations[Name]['requestBody']['content']['application/json'];
export type Result<Name extends Operation> = operations[Name]['responses'][200]['content']['application/json'];

export interface Settings {
  /** The relay's address. */
  url: string;
  token: string;
  /** How often a call is sent again. 4 by default. */
  retries?: number;
  /** How long one try may take, in milliseconds. 70 seconds by default. */
  timeout?: number;
}

export interface Options {
  /** With a key of your own, a write is made once even if your program restarts. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

type Rest<Name extends Operation> = object extends Arguments<Name> ? [args?: Arguments<Name>, options?: Options] : [args: Arguments<Name>, options?: Options];

/** A refusal, or with the status 0 no answer at all. Only after that may a write have landed unseen. */
export class RemoraError extends Error {
  override name = 'RemoraError';

  constructor(
    message: string,
    readonly status: number,
    /** Such as `ERR_MERGE_CONFLICT`. */
    readonly code?: string,
    /** The milliseconds that the relay asked to wait. */
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}

const FIRST_PAUSE = 200;

function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => (clearTimeout(timer), signal?.removeEventListener('abort', finish), resolve());
    const timer = setTimeout(finish, milliseconds);
    signal?.addEventListener('abort', finish);
  });
}

export class Remora {
  readonly #settings: Required<Settings>;

  constructor({ url, token, retries = 4, timeout = 70_000 }: Settings) {
    this.#settings = { url, token, retries, timeout };
  }

  /** Runs an operation. A call that gets no answer is sent again under the same key, so it is made once. */
  async call<Name extends Operation>(name: Name, ...[args, options = {}]: Rest<Name>): Promise<Result<Name>> {
    const { idempotencyKey = crypto.getRandomValues(new Uint32Array(4)).join('-'), signal } = options;
    for (let tries = 0; ; tries++) {
      try {
        return (await this.#send(name, JSON.stringify(args ?? {}), idempotencyKey, signal)) as Result<Name>;
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof RemoraError) || tries >= this.#settings.retries) throw error;
        const mayBeLost = [0, 502, 503, 504].includes(error.status) && !UNREPEATABLE.includes(name);
        if (!mayBeLost && error.retryAfter === undefined) throw error;
        await pause(error.retryAfter ?? FIRST_PAUSE * 2 ** tries * (0.5 + Math.random()), signal);
      }
    }
  }

  async #send(name: string, body: string, key: string, signal?: AbortSignal): Promise<unknown> {
    const { url, token, timeout } = this.#settings;
    const request = new Request(new URL(`/api/ops/${name}`, url), {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'idempotency-key': key },
      body,
    });
    const lost = (cause: unknown): never => {
      throw Object.assign(new RemoraError(`The relay at ${url} did not answer.`, 0), { cause });
    };
    const response = await fetch(request, { signal: AbortSignal.any([AbortSignal.timeout(timeout), ...(signal ? [signal] : [])]) }).catch(lost);
    if (response.ok) return response.json().catch(lost);
    const { message, error = `The server answered ${response.status}.`, code } = await response.json().catch(() => ({}));
    const wait = Number(response.headers.get('retry-after') ?? NaN);
    throw new RemoraError(message ?? error, response.status, code, wait >= 0 ? wait * 1000 : undefined);
  }
}
