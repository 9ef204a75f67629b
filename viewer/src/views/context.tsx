import type { JSX } from "preact";

import { change } from "../address";
import type { Address, Anchor, Hit } from "../api";
import { Ask, Copy, numberProblem, useDraft } from "../parts/forms";
import { EditorLink, NodeLink } from "../parts/links";
import { Result } from "../parts/status";
import { useAnswer } from "../state";
import { Why } from "./signals";

const MAX_BUDGET = 200_000;

type Passage = readonly [Anchor, string];

function Explained({ passages, hitOf }: { passages: Passage[]; hitOf?(anchor: Anchor): Hit | undefined }): JSX.Element {
  const layer = (name: string): Passage[] => passages.filter(([anchor]) => anchor.layer === name);
  return (
    <>
      {layer("L1").map(([anchor, passage]) => (
        <article class="card">
          <div class="spread wraps"><h2><NodeLink id={anchor.id}>{anchor.name}</NodeLink></h2><EditorLink path={anchor.path} line={anchor.startLine} /></div>
          {hitOf && <Why hit={hitOf(anchor)} />}
          <pre>{passage.slice(passage.indexOf("\n") + 1)}</pre>
        </article>
      ))}
      {layer("L2").length > 0 && <h3>Named, a line each</h3>}
      <ul class="rows">{layer("L2").map(([anchor]) => <li class="spread"><NodeLink id={anchor.id} />{hitOf && <Why hit={hitOf(anchor)} />}</li>)}</ul>
      {layer("L3").length > 0 && <h3>Lessons about that source, and the modules of the hits</h3>}
      <ul class="rows">{layer("L3").map(([, passage]) => <li>{passage.split("\n").pop()}</li>)}</ul>
    </>
  );
}

export function Context({ params: { query = "", budget = "", raw } }: Pick<Address, "params">): JSX.Element {
  const [typedBudget, setBudget] = useDraft(budget);
  const problemOf = (text: string): string | undefined => (text ? numberProblem(text, 1, MAX_BUDGET) : undefined);
  const [problem, isAsked] = [problemOf(typedBudget), query.trim() !== "" && !problemOf(budget)];
  const preview = useAnswer("preview", isAsked ? { query, maxTokens: Number(budget) || undefined } : null);
  const ranking = useAnswer("search", isAsked ? { query } : null);
  const hits = ranking.isBusy ? undefined : ranking.data;
  // A symbol has only its own reasons, and never its file's.
  const hitOf = ({ id, path, name }: Anchor): Hit | undefined =>
    id === path || /#L\d+-\d+$/.test(id) ? hits?.files.find((hit) => hit.path === path) : hits?.symbols.find((hit) => hit.path === path && hit.name === name);
  const onAsk = (text: string): void => void (problem ?? (change({ query: text, budget: typedBudget.trim() }) || (preview.again(), ranking.again())));
  const [{ pack, passages } = {}, text = ""] = [preview.data, preview.text];
  return (
    <>
      <Ask label="A name, a few words or a bug report" action="Preview" initial={query} onAsk={onAsk}>
        <span class="checked">
          <input class="number" inputMode="numeric" aria-label="Token budget" aria-invalid={problem !== undefined} placeholder="Budget" value={typedBudget} onInput={(event) => setBudget(event.currentTarget.value)} />
          {problem && <span class="error" role="alert">{problem}</span>}
        </span>
      </Ask>
      {!query.trim() && <p class="empty">See exactly what an agent would be given, and why.</p>}
      <Result of={preview}>
        {pack && (
          <>
            <div class="budget">
              <progress aria-label="Tokens used" value={pack.tokens} max={pack.maxTokens} />
              <span>{pack.tokens} of {pack.maxTokens} tokens{pack.savedTokens > 0 && `; ${pack.savedTokens.toLocaleString()} saved against the whole files`}</span>
              <span class="group">
                <button aria-pressed={!raw} onClick={() => change({ raw: undefined })}>With reasons</button>
                <button aria-pressed={!!raw} onClick={() => change({ raw: "1" })}>As the agent gets it</button>
                <Copy text={text} />
              </span>
            </div>
            {raw || pack.anchors.length === 0 ? <pre class="lines" aria-label="Pack">{text}</pre> : (
              <>
                {text.startsWith("## Flow") && <pre>{text.split("\n\n")[0]}</pre>}
                {pack.unsure && <p class="warning">{text.split("\n").find((line) => line.startsWith("No "))}</p>}
                <Explained passages={pack.anchors.map((anchor, at) => [anchor, passages?.[at]?.trim() ?? ""])} hitOf={hits && hitOf} />
              </>
            )}
          </>
        )}
      </Result>
    </>
  );
}
