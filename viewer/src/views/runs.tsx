import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { change } from "../address";
import type { Address, Run } from "../api";
import { Ask, Confirm } from "../parts/forms";
import { Go } from "../parts/links";
import { Rows } from "../parts/lists";
import { Status, counted } from "../parts/status";
import { useAction, useAnswer, useShared } from "../state";
import { Dag } from "./dag";

/** What each node's model has written in its latest try. */
function useReplies(id: string): Map<string, string> {
  const [{ after, replies }, setRead] = useState({ after: 0, replies: new Map<string, string>() });
  const events = useAnswer("events", { id, after }, { also: useShared().tick }).data;
  useEffect(() => {
    const unread = events?.filter(({ number }) => number > after) ?? [];
    for (const { type, node, text } of unread) {
      if (node !== null && type === "claimed") replies.delete(node);
      if (node !== null && type === "streamed") replies.set(node, (replies.get(node) ?? "") + text);
    }
    setRead({ after: unread.at(-1)?.number ?? after, replies });
  }, [events]);
  return replies;
}

function OneRun({ id, step: chosenId }: { id: string; step?: string }): JSX.Element {
  const [action, replies] = [useAction({ overlaps: true }), useReplies(id)];
  const [isCancelling, setCancelling] = useState(false);
  const status = useAnswer("runStatus", { id }, { also: `${useShared().tick} ${action.count}` });
  const run = status.data;
  if (!run) return <Status of={status} />;
  const ofSteps = run.steps.flatMap((step) => step.warnings?.map((warning) => `Step ${step.id}: ${warning}`) ?? []);
  const warnings = [...run.warnings.filter((own) => !ofSteps.some((other) => other.endsWith(own))), ...ofSteps];
  const cancel = (isYes: boolean): void => {
    setCancelling(false);
    if (isYes) void action.run("cancelRun", { id });
  };
  const tokens = run.usage.inputTokens + run.usage.outputTokens;
  const isUnclaimed = run.state === "waiting" && run.steps.some(({ state }) => state === "ready");
  return (
    <>
      <div class="spread">
        <h2 title={id}>{run.task} <span class="tag" data-rank={warnings.length ? "likely" : undefined}>{run.state}{warnings.length > 0 && `, with ${counted(warnings.length, "warning")}`}</span> {tokens > 0 && <span class="tag">{tokens.toLocaleString()} tokens, ${run.usage.cost.toFixed(4)}</span>}</h2>
        {["waiting", "running", "paused"].includes(run.state) && (
          <span class="group">
            <button onClick={() => action.run(run.state === "paused" ? "resumeRun" : "pauseRun", { id })}>{run.state === "paused" ? "Resume" : "Pause"}</button>
            <button onClick={() => setCancelling(true)}>Cancel the run</button>
          </span>
        )}
      </div>
      {isCancelling && <Confirm question={`Cancel ${id}?`} action="Yes, cancel it" onAnswer={cancel}><p>{run.task}</p><p class="quiet">It cannot be resumed. Files that its steps changed stay as they are.</p></Confirm>}
      <Status of={{ error: status.error, data: run }} />
      <Status of={action} />
      {isUnclaimed && <p class="quiet">Tell your agent to join {id}, or run <code>graphflow runs resume {id} --executor claude</code></p>}
      <Rows items={[run.reason ?? [], run.errors].flat()} first={4}>{(line) => <li class={run.state === "failed" ? "error" : "quiet"}>{line.split("\n")[0]}</li>}</Rows>
      <Rows items={warnings} first={6} label="Warnings">{(line) => <li class="warning">{line}</li>}</Rows>
      {run.steps.filter(({ question }) => question).map(({ id: step, question }) => (
        <article class="card" key={step}>
          <p class="lines">{question}</p>
          <Ask label={`Your answer to ${step}`} action="Answer" onAsk={(answer) => void action.run("answer", { id, step, answer })} />
        </article>
      ))}
      {run.steps.filter(({ id: step, state }) => state === "claimed" && replies.has(step)).map(({ id: step }) => <pre class="lines" key={step}>{step} ≈ {replies.get(step)?.slice(-600)}</pre>)}
      <Dag steps={run.steps} chosenId={chosenId} />
    </>
  );
}

export function Runs({ params: { run: id, step } }: Pick<Address, "params">): JSX.Element {
  const all = useAnswer("runs", {}, { also: useShared().tick });
  const latest = all.data?.runs[0]?.runId;
  // The address then holds it, so that a newer run does not take its place.
  useEffect(() => void (!id && latest && change({ run: latest }, true)), [id, latest]);
  if (all.data?.runs.length === 0 && !id) return <p class="empty">No runs yet. Start one from a plan, or let an agent call graphflow_run.</p>;
  const row = ({ runId, task, state, doneSteps, totalSteps }: Run): JSX.Element => (
    <li key={runId}>
      <Go aria-current={runId === id} to={{ view: "runs", params: { run: runId } }}>
        {task}
        <span class="quiet spread"><span>{state}</span><span>{doneSteps} of {totalSteps}</span></span>
      </Go>
    </li>
  );
  return (
    <div class="runs">
      <div><Rows items={all.data?.runs ?? []} first={20} label="Runs">{row}</Rows></div>
      <div>
        <Status of={all} />
        {id && <OneRun key={id} id={id} step={step} />}
      </div>
    </div>
  );
}
