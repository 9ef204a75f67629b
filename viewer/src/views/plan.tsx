import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { go } from "../address";
import type { Address, Question } from "../api";
import { ask } from "../host";
import { Ask, Check } from "../parts/forms";
import { Go } from "../parts/links";
import { Rows } from "../parts/lists";
import { Result, Status } from "../parts/status";
import { type Asked, messageOf, useAction, useShared } from "../state";
import { Mechanical, applied } from "./change";
import { Dag } from "./dag";

/** A plan may cost a model's tokens, so it is kept, and an address alone asks no model. */
const plans = new Map<string, Asked<"plan"> & { generation: string }>();

function withCandidate(task: string, subject: string, candidate: string): string {
  const word = subject.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const found = subject ? [new RegExp(`\`${word}\``), new RegExp(`(?<!\\w)${word}(?!\\w)`)].find((pattern) => pattern.test(task)) : undefined;
  return found ? task.replace(found, () => `\`${candidate}\``) : `${task} in \`${candidate}\``;
}

function OpenQuestion({ task, asked: { question, subject, candidates } }: { task: string; asked: Question }): JSX.Element {
  return (
    <article class="card">
      <p class="lines">{question}</p>
      <Rows items={candidates} first={12} label="Candidates">{(one) => <li><Go class="link" to={{ view: "plan", params: { task: withCandidate(task, subject, one) } }}>{one}</Go></li>}</Rows>
    </article>
  );
}

export function Plan({ params: { task = "", step } }: Pick<Address, "params">): JSX.Element {
  const { generation } = useShared();
  const [brainstorm, setBrainstorm] = useState(false);
  const [, redraw] = useState(0);
  const start = useAction<"run">();
  const make = async (text: string, isOffline: boolean): Promise<void> => {
    const pending = { ...plans.get(text), error: undefined, isBusy: true, generation };
    plans.set(text, pending);
    redraw((count) => count + 1);
    const made = await ask("plan", { task: text, brainstorm, isOffline }).catch((error: unknown) => ({ error: messageOf(error) }));
    if (plans.get(text) === pending) plans.set(text, { ...made, generation });
    redraw((count) => count + 1);
  };
  useEffect(() => void (task && generation && !plans.has(task) && make(task, true)), [task, generation]);
  const onAsk = (text: string): void => {
    if (text.trim()) void make(text, false);
    go({ view: "plan", params: { task: text.trim() && text } });
  };
  const begin = (): void => void start.run("run", { task }).then(({ data }) => data && go({ view: "runs", params: { run: data.runId } }));
  const plan = plans.get(task);
  const [found, isApplied] = [plan?.data, applied.has(task)];
  return (
    <>
      <Ask label="What is to change? Put names in backticks" action="Plan" initial={task} onAsk={onAsk}>
        <Check title="Sends the task and its code to your Smart model" isOn={brainstorm} onChange={setBrainstorm}>Brainstorm</Check>
      </Ask>
      {!task && <p class="empty">See a rename, a move or a removal as a diff, and any other change as ordered steps.</p>}
      {task && <Mechanical key={task} task={task} isWanted={found?.questions.length === 0} onChange={() => (applied.has(task) ? redraw((count) => count + 1) : void make(task, true))} />}
      {plan && !isApplied && (
        <Result of={{ ...plan, again: () => onAsk(task) }}>
          {found && plan.generation !== generation && <p class="warning">The code has changed since this plan was made. <button onClick={() => onAsk(task)}>Plan again</button></p>}
          {found?.questions.map((asked) => <OpenQuestion task={task} asked={asked} />)}
          {found && found.steps.length > 0 && (
            <>
              <h3>Steps for agents</h3>
              <div class="spread">
                <div>{found.reasons.map((reason) => <p class="quiet">{reason}</p>)}</div>
                {found.questions.length === 0 && <button disabled={start.isBusy} onClick={begin}>Start a run</button>}
              </div>
              <Status of={start} />
              {found.ideas.map((idea) => <p title="A model's idea, which nothing has checked">≈ {idea}</p>)}
              <Dag steps={found.steps} chosenId={step} />
            </>
          )}
        </Result>
      )}
    </>
  );
}
