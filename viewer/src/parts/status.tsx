import type { ComponentChildren, JSX } from "preact";

import type { Unread } from "../api";
import type { Asked } from "../state";

type Of = Pick<Asked, "error" | "isBusy" | "notices"> & { data?: unknown; again?(): void };

export const counted = (count: number, noun: string): string => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function Status({ of: { error, isBusy, notices, data, again } }: { of: Of }): JSX.Element {
  return (
    <>
      {error && (
        <p class="error" role="alert">
          {error}{data !== undefined && ". What is shown may be out of date."} {again && <button onClick={again}>Try again</button>}
        </p>
      )}
      {isBusy && <p class="working" role="status">Working…</p>}
      {notices?.map((notice) => <p class="warning">{notice}</p>)}
    </>
  );
}

/** What is shown of an answer. It fades while another is awaited. */
export function Result({ of, children }: { of: Of; children: ComponentChildren }): JSX.Element {
  return <div class="result"><Status of={of} /><div aria-busy={of.isBusy}>{children}</div></div>;
}

export function NotRead({ unread = [] }: { unread?: Unread[] }): JSX.Element | null {
  return unread.length ? <details class="warning"><summary>{counted(unread.length, "path")} could not be searched</summary>{unread.map(({ path, reason }) => <p>{path}: {reason}</p>)}</details> : null;
}
