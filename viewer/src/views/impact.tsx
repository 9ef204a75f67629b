import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { Ask, Items, Place, Status } from "../parts";
import { useAnswer } from "../state";

export function Impact(): JSX.Element {
  const [diff, setDiff] = useState("HEAD");
  const impact = useAnswer("walk", { relation: "impact", diff });
  const found = impact.data?.definitions[0];
  const away = (steps?: number): JSX.Element => (
    <Items title={steps ? `${steps} step${steps === 1 ? "" : "s"} away` : "Only the name matches"} items={found?.results.filter((item) => item.depth === steps) ?? []} />
  );
  return (
    <>
      <Ask label="A git ref to compare with; HEAD for uncommitted changes" action="Compare" initial="HEAD" onAsk={(ref) => setDiff(ref.trim() || "HEAD")} />
      <Status of={impact} />
      {found && (
        <>
          <h2>{impact.text?.split("\n")[0]?.replace(/^## i/, "I")}</h2>
          {found.total > found.results.length && <p class="quiet">The nearest {found.results.length} are listed.</p>}
          <div class="columns">
            <div>{[1, 2, 3, undefined].map(away)}</div>
            <div>
              <Items title="Tests to run" items={found.tests ?? []} />
              {found.coChanges && <h3>Often changed with it</h3>}
              <ul class="rows">{found.coChanges?.map(({ path, together, commits }) => <li class="spread"><Place id={path} /><span class="quiet">{together} of {commits} commits</span></li>)}</ul>
            </div>
          </div>
        </>
      )}
    </>
  );
}
