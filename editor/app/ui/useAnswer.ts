import { useEffect, useState } from 'react';

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** What `ask` answers, a pause after `inputs` last changed. Until then, the answer before stays. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[], pause = 0): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    let isWanted = true;
    const hear = (heard: Answer<T>): unknown => isWanted && setAnswer(heard);
    const timer = setTimeout(() => ask().then((value) => hear({ value }), ({ message }: Error) => hear({ error: message })), pause);
    return () => ((isWanted = false), clearTimeout(timer));
  }, inputs);
  return answer;
}

/** A number that rises at this interval while the tab is in view. */
export function useTicks(interval: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((count) => count + 1), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return ticks;
}
