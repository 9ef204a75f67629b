import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

import type { Answer, Op, Operations, View } from "./api";
import { ask } from "./host";

export interface Shared {
  root: string;
  /** Changes when the index does. */
  generation: string;
  /** Changes every second. */
  tick: number;
  isDark: boolean;
  show(view: View, input?: string): void;
}

export const SharedContext = createContext<Shared>({ root: "", generation: "", tick: 0, isDark: false, show: () => undefined });
export const useShared = (): Shared => useContext(SharedContext);

export type Asked<O extends Op> = Partial<Answer<O>> & { error?: string; isBusy?: boolean };
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Asks again when the arguments, the index or `also` change. The last answer stays meanwhile. */
export function useAnswer<O extends Op>(op: O, args: Operations[O][0] | null, also?: unknown): Asked<O> {
  const [asked, setAsked] = useState<Asked<O>>({});
  const { generation } = useShared();
  useEffect(() => {
    if (!args) return setAsked({});
    let isLatest = true;
    setAsked((last) => ({ ...last, isBusy: true }));
    void ask(op, args)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((answer) => isLatest && setAsked(answer));
    return () => (isLatest = false);
  }, [op, JSON.stringify(args), generation, also]);
  return asked;
}

/** For what is done only when the user says so. `count` rises when one is done. */
export function useAction<O extends Op = Op>(): Asked<O> & { count: number; run(op: O, args: Operations[O][0]): Promise<Asked<O>> } {
  const [asked, setAsked] = useState<Asked<O>>({});
  const [count, setCount] = useState(0);
  const run = async (op: O, args: Operations[O][0]): Promise<Asked<O>> => {
    setAsked({ isBusy: true });
    const answer = await ask(op, args).catch((error: unknown) => ({ error: messageOf(error) }));
    setAsked(answer);
    setCount((before) => before + 1);
    return answer;
  };
  return { ...asked, count, run };
}
