import type { JSX } from "preact";

import { go } from "../address";
import type { Address } from "../api";
import { Ask } from "../parts/forms";
import { Go, NodeLink } from "../parts/links";
import { Items, Rows, Section } from "../parts/lists";
import { Result, counted } from "../parts/status";
import { useAnswer } from "../state";

const FIRST = 12;

export function Impact({ params: { ref = "HEAD", target } }: Pick<Address, "params">): JSX.Element {
  const impact = useAnswer("walk", { relation: "impact", isWhole: true, ...(target ? { target } : { diff: ref }) });
  const found = impact.data?.definitions[0];
  const { results = [], tests = [], routes = [], coChanges = [] } = found ?? {};
  const away = (steps?: number): JSX.Element => <Items title={steps ? `${counted(steps, "step")} away` : "Only the name matches"} first={FIRST} items={results.filter((item) => (item.depth || undefined) === steps)} />;
  const compare = (text: string): void => void (go({ view: "impact", params: { ref: text.trim() === "HEAD" ? undefined : text.trim() } }) || impact.again());
  return (
    <>
      <Ask label="A git ref to compare with; HEAD for uncommitted changes" action="Compare" initial={target ? "" : ref} onAsk={compare} />
      <Result of={impact}>
        <h2>{impact.text?.split("\n")[0]?.replace(/^## i/, "I")}</h2>
        {found && (
          <>
            {found.isCut && <p class="warning">Too much depends on it to follow further, so these lists are incomplete.</p>}
            {found.total > results.length && <p class="warning">The nearest {results.length.toLocaleString()} of {found.total.toLocaleString()} fit in one answer.</p>}
            <div class="columns">
              <div>{[1, 2, 3, undefined].map(away)}</div>
              <div>
                <Items title="Tests to run" first={FIRST} items={tests} />
                {tests.length === 0 && results.length > 0 && <p class="quiet">No test reaches it through known edges.</p>}
                {routes.length > 0 && <Section title="Routes" count={routes.length}><Rows items={routes} first={FIRST}>{(route) => <li><Go class="link" to={{ view: "routes", params: { route } }}>{route}</Go></li>}</Rows></Section>}
                {coChanges.length > 0 && (
                  <Section title="Most often changed with it">
                    <Rows items={coChanges}>{({ path, together, commits }) => <li class="spread"><NodeLink id={path} /><span class="quiet nowrap">{together} of {commits} commits</span></li>}</Rows>
                  </Section>
                )}
              </div>
            </div>
          </>
        )}
      </Result>
    </>
  );
}
