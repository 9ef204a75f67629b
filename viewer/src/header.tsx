import type { JSX } from "preact";

import { lastOf, stepInPanel } from "./address";
import { type Address, type Job, VIEWS, type View } from "./api";
import { isInEditor } from "./host";
import { Go } from "./parts/links";
import { counted } from "./parts/status";
import type { Liveness } from "./pulse";
import { useShared } from "./state";
import { Search } from "./views/search";

export const titleOf = (view: View): string => view.charAt(0).toUpperCase() + view.slice(1);
export const nameOf = (root: string): string => root.split(/[\\/]/).findLast(Boolean) ?? "GraphFlow";
export const describeJob = ({ title, phase, done, total }: Job): string => `${title}: ${phase || "starting"}${total ? ` ${done.toLocaleString()} of ${total.toLocaleString()}` : "…"}`;

function stateOf({ pulse, job, outage, problem, isBehind }: Liveness): [state: string, words: string] {
  if (outage) return ["bad", "offline"];
  if (job) return ["busy", describeJob(job)];
  if (problem) return ["bad", "not indexed"];
  return pulse && !isBehind ? ["good", `${counted(pulse.files, "file")}, live`] : ["busy", "Indexing…"];
}

export function Header({ address, liveness, onTheme }: { address: Address; liveness: Liveness; onTheme(isDark: boolean): void }): JSX.Element {
  const { root, isDark } = useShared();
  const [[state, words], trouble] = [stateOf(liveness), liveness.outage ?? liveness.problem];
  const step = (label: string, arrow: string, onClick?: () => void): JSX.Element => <button aria-label={label} disabled={!onClick} onClick={onClick}>{arrow}</button>;
  return (
    <header>
      <div class="bar">
        {isInEditor && <span class="group">{step("Back", "←", stepInPanel(-1))}{step("Forward", "→", stepInPanel(1))}</span>}
        <h1 title={root}>{nameOf(root)}</h1>
        <nav aria-label="Views">
          {VIEWS.map((view) => <Go to={view === address.view ? { view, params: {} } : lastOf(view)} aria-current={view === address.view && "page"}>{titleOf(view)}</Go>)}
        </nav>
        <Search />
        <span class="pulse" data-state={state} role="status">{words}</span>
        {!isInEditor && <button class="plain" aria-label={isDark ? "Light theme" : "Dark theme"} onClick={() => onTheme(!isDark)}>◐</button>}
      </div>
      {trouble && <p class="banner" role="alert">{trouble}</p>}
    </header>
  );
}
