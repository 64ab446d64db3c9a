import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `check` returns something truthy and does not throw, and returns that. */
export async function until(check, { seconds = 20 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    let failure = new Error(`Never came true: ${check}`);
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw failure;
    await sleep(5);
  }
}

/** Waits until the assertions in `check` hold. */
export const eventually = (check, options) => until(async () => (await check(), true), options);
