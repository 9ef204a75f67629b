import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Wish } from "../main";
import { Ask, Status } from "../parts";
import { useAction, useShared } from "../state";
import { Dag } from "./dag";

// A plan may cost a model's tokens, so it is never made again unasked.
export function Plan({ wish }: { wish?: Wish }): JSX.Element {
  const { show } = useShared();
  const [task, setTask] = useState("");
  const [brainstorm, setBrainstorm] = useState(false);
  const [plan, start] = [useAction<"plan">(), useAction<"run">()];
  const make = (text: string): void => {
    setTask(text);
    void plan.run("plan", { task: text, brainstorm });
  };
  useEffect(() => (wish?.input ? make(wish.input) : undefined), [wish]);
  const begin = (): void => void start.run("run", { task }).then(({ data }) => data && show("runs", data.runId));
  return (
    <>
      <Ask label="What is to change? Put names in backticks" action="Plan" initial={wish?.input} onAsk={make}>
        <label title="Sends the task and its code to your Smart model"><input type="checkbox" checked={brainstorm} onChange={() => setBrainstorm(!brainstorm)} /> Brainstorm</label>
      </Ask>
      <Status of={plan} />
      <Status of={start} />
      {!task && <p class="empty">Get ordered steps, each with the files that it must change.</p>}
      {plan.data && (
        <>
          <div class="spread">
            <div>{plan.data.reasons.map((reason) => <p class="quiet">{reason}</p>)}</div>
            {plan.data.steps.length > 0 && plan.data.questions.length === 0 && <button onClick={begin}>Start a run</button>}
          </div>
          {plan.data.questions.map(({ question, candidates }) => <p class="card lines">{[question, ...candidates].join("\n")}</p>)}
          {plan.data.ideas.map((idea) => <p title="A model's idea, which nothing has checked">≈ {idea}</p>)}
          <Dag steps={plan.data.steps} />
        </>
      )}
    </>
  );
}
