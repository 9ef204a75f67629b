import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";

import { type Answer, type Job, type Op, type Operations, STOPPED } from "./api";
import { ask } from "./host";

export interface Shared {
  root: string;
  /** Changes when the index does. */
  generation: string;
  /** Changes when anything does that an answer can depend on: the index, lessons, the commit or the config. */
  version: string;
  /** Changes every second, while the server answers. */
  tick: number;
  job?: Job | null;
  isDark: boolean;
}

export const SharedContext = createContext<Shared>({ root: "", generation: "", version: "", tick: 0, isDark: false });
export const useShared = (): Shared => useContext(SharedContext);

export type Asked<O extends Op = Op> = Partial<Answer<O>> & {
  error?: string;
  /** Whether the user waits for an answer. Any data is then that of an earlier question. */
  isBusy?: boolean;
};
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

interface Options {
  /** It is asked again when this changes. */
  also?: unknown;
  /** Whether the last answer stays even if other arguments fail, or there are none. */
  keeps?: boolean;
}

/** Asks again when the arguments or the project change, and after a request was lost. */
export function useAnswer<O extends Op>(op: O, args: Operations[O][0] | null, { also, keeps }: Options = {}): Asked<O> & { again(): void } {
  const { version, tick } = useShared();
  const [round, setRound] = useState(0);
  const [last, setLast] = useState<Asked<O> & { question?: string; round?: number }>({});
  const question = JSON.stringify([op, args]);
  const lostAt = useRef(0);
  if (last.error === STOPPED) lostAt.current = tick;
  // An answer that is slower than the clock would never be shown if each tick asked anew.
  const [cue, isAsking] = [useRef(also), useRef(false)];
  if (!isAsking.current) cue.current = also;
  useEffect(() => {
    if (!args) return keeps ? undefined : setLast({});
    let isLatest = true;
    isAsking.current = true;
    void ask(op, args, () => isLatest).finally(() => isLatest && (isAsking.current = false)).then(
      (answer) => isLatest && setLast({ ...answer, question, round }),
      (error: unknown) => isLatest && setLast((old) => ({ ...(keeps || old.question === question ? old : {}), error: messageOf(error), question, round })),
    );
    return () => (isLatest = isAsking.current = false);
  }, [question, version, cue.current, round, lostAt.current]);
  const isBusy = args !== null && (last.question !== question || last.round !== round);
  return { ...(args || keeps ? last : {}), ...(isBusy && { error: undefined }), isBusy, again: () => setRound((before) => before + 1) };
}

/** For what is done only when the user says so: one at a time, or with `overlaps` one of each. `count` rises when one is done. */
export function useAction<O extends Op = Op>({ overlaps = false } = {}): Asked<O> & { count: number; run<P extends O>(op: P, args: Operations[P][0]): Promise<Asked<P>> } {
  const [asked, setAsked] = useState<Asked<O>>({});
  const [count, setCount] = useState(0);
  const running = useRef(new Set<string>());
  async function run<P extends O>(op: P, args: Operations[P][0]): Promise<Asked<P>> {
    const key = overlaps ? JSON.stringify([op, args]) : "";
    if (running.current.has(key)) return { error: "the last request is still under way" };
    running.current.add(key);
    setAsked({ isBusy: true });
    const answer = await ask(op, args).catch((error: unknown) => ({ error: messageOf(error) }));
    running.current.delete(key);
    setAsked(answer);
    setCount((before) => before + 1);
    return answer;
  }
  return { ...asked, count, run };
}
