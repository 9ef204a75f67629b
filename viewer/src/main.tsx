import { type JSX, render } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

import { go, lastOf, useAddress } from "./address";
import type { Address, View } from "./api";
import { Header, nameOf, titleOf } from "./header";
import { chooseTheme, followTheme, listen } from "./host";
import { usePulse } from "./pulse";
import { SharedContext } from "./state";
import { Context } from "./views/context";
import { GraphView } from "./views/graph";
import { Grep } from "./views/grep";
import { Impact } from "./views/impact";
import { Learned } from "./views/learned";
import { Plan } from "./views/plan";
import { Routes } from "./views/routes";
import { Runs } from "./views/runs";
import { Settings } from "./views/settings";
import { Unused } from "./views/unused";
import "./styles/base.css";
import "./styles/header.css";
import "./styles/pages.css";
import "./styles/graph.css";

const PAGES: Record<Exclude<View, "graph">, (props: Pick<Address, "params">) => JSX.Element> = {
  context: Context, impact: Impact, routes: Routes, unused: Unused, grep: Grep, plan: Plan, runs: Runs, learned: Learned, settings: Settings,
};

function App(): JSX.Element {
  const [address, liveness] = [useAddress(), usePulse()];
  const [{ view, params }, { pulse, tick, job }] = [address, liveness];
  const [isDark, setDark] = useState(false);
  useLayoutEffect(() => followTheme(setDark), []);
  useEffect(() => listen(go), []);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.title = [Object.values(params)[0]?.slice(0, 60), titleOf(view), nameOf(pulse?.root ?? "")].filter(Boolean).join(" · ");
  const { root = "", generation = "", lessons, commit, config } = pulse ?? {};
  const Page = view === "graph" ? undefined : PAGES[view];
  // The graph keeps its camera while another view is shown.
  return (
    <SharedContext.Provider value={{ root, generation, version: [generation, lessons, commit, config, liveness.problem].join(), tick, job, isDark }}>
      <Header address={address} liveness={liveness} onTheme={(chosen) => (chooseTheme(chosen), setDark(chosen))} />
      <main hidden={view !== "graph"}>
        {pulse ? <GraphView params={view === "graph" ? params : lastOf("graph").params} isShown={view === "graph"} /> : !liveness.problem && <p class="empty">Reading the project…</p>}
      </main>
      {Page && <main class="page" key={view}><Page params={params} /></main>}
    </SharedContext.Provider>
  );
}

render(<App />, document.body);
