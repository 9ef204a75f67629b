import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";

import { type Pulse, VIEWS, type View } from "./api";
import { ask, followTheme, isInEditor, listen } from "./host";
import { SharedContext, messageOf } from "./state";
import { Context } from "./views/context";
import { GraphView } from "./views/graph";
import { Impact } from "./views/impact";
import { Learned } from "./views/learned";
import { Plan } from "./views/plan";
import { Runs } from "./views/runs";
import { Settings } from "./views/settings";
import "./style.css";

const PULSE_MS = 1000;

/** An input, and a number that tells one request for it from the next. */
export interface Wish {
  input?: string;
  serial: number;
}

function usePulse(): { pulse?: Pulse; problem?: string; tick: number } {
  const [state, setState] = useState<ReturnType<typeof usePulse>>({ tick: 0 });
  useEffect(() => {
    const beat = async (): Promise<void> => {
      if (!document.hidden) {
        const news = await ask("pulse", {}).then(({ data }) => ({ pulse: data, problem: undefined }), (error: unknown) => ({ problem: messageOf(error) }));
        setState((last) => ({ ...last, ...news, tick: last.tick + 1 }));
      }
      setTimeout(beat, PULSE_MS);
    };
    void beat();
  }, []);
  return state;
}

function App(): JSX.Element {
  const { pulse, problem, tick } = usePulse();
  const [view, setView] = useState<View>("graph");
  const [wishes, setWishes] = useState<Partial<Record<View, Wish>>>({});
  const [isDark, setDark] = useState(false);
  const show = (next: View, input?: string): void => {
    setView(next);
    if (input !== undefined) setWishes((all) => ({ ...all, [next]: { input, serial: performance.now() } }));
  };
  useEffect(() => {
    listen(show);
    followTheme(setDark);
  }, []);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  // The graph and the questions keep their state while another view is shown.
  return (
    <SharedContext.Provider value={{ root: pulse?.root ?? "", generation: pulse?.generation ?? "", tick, isDark, show }}>
      <header>
        <strong>GraphFlow</strong>
        <nav aria-label="Views">
          {VIEWS.map((name) => <button aria-current={name === view} onClick={() => show(name)}>{name.charAt(0).toUpperCase() + name.slice(1)}</button>)}
        </nav>
        <span class={problem ? "pulse error" : "pulse"} role="status" title={problem}>{problem ?? (pulse ? `${pulse.files.toLocaleString()} files, live` : "Indexing…")}</span>
        {!isInEditor && <button aria-label={isDark ? "Light theme" : "Dark theme"} onClick={() => setDark(!isDark)}>◐</button>}
      </header>
      <main hidden={view !== "graph"}>{pulse ? <GraphView wish={wishes.graph} isShown={view === "graph"} /> : <p class="empty">{problem ?? "Reading the project…"}</p>}</main>
      <main class="page" hidden={view !== "context"}><Context wish={wishes.context} /></main>
      <main class="page" hidden={view !== "plan"}><Plan wish={wishes.plan} /></main>
      {view === "impact" && <main class="page"><Impact /></main>}
      {view === "runs" && <main class="page"><Runs wish={wishes.runs} /></main>}
      {view === "learned" && <main class="page"><Learned /></main>}
      {view === "settings" && <main class="page"><Settings /></main>}
    </SharedContext.Provider>
  );
}

render(<App />, document.body);
