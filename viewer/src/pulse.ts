// Asks every second whether the server is there, and whether anything has changed.
import { useEffect, useState } from "preact/hooks";

import type { Job, Pulse } from "./api";
import { askAtOnce } from "./host";
import { messageOf } from "./state";

const BEAT_MS = 1000;
const PATIENCE_MS = 3000;

export interface Liveness {
  pulse?: Pulse;
  job?: Job | null;
  /** Why the server gives no answer, or none about the project. */
  outage?: string;
  problem?: string;
  /** Whether the index has been catching up for a while. */
  isBehind?: boolean;
  tick: number;
}

export function usePulse(): Liveness {
  const [state, setState] = useState<Liveness>({ tick: 0 });
  useEffect(() => {
    const note = (news: Partial<Liveness>): void => setState((last) => ({ ...last, ...news }));
    const repeat = async (step: () => Promise<Partial<Liveness>>, ifSlow: Partial<Liveness>): Promise<void> => {
      if (!document.hidden) {
        const timer = setTimeout(() => note(ifSlow), PATIENCE_MS);
        note(await step());
        clearTimeout(timer);
      }
      setTimeout(() => void repeat(step, ifSlow), BEAT_MS);
    };
    let tick = 0;
    void repeat(
      () => askAtOnce("progress", {}).then(({ data }) => ({ job: data, outage: undefined, tick: ++tick }), (error: unknown) => ({ job: null, outage: messageOf(error) })),
      { outage: "GraphFlow does not answer" },
    );
    void repeat(
      () => askAtOnce("pulse", {}).then(({ data }) => ({ pulse: data, problem: undefined, isBehind: false }), (error: unknown) => ({ problem: messageOf(error), isBehind: false })),
      { isBehind: true },
    );
  }, []);
  return state;
}
