import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Wish } from "../main";
import { Ask, Status } from "../parts";
import { useAction, useAnswer, useShared } from "../state";
import { Dag } from "./dag";

const LISTED = 100;

/** What each node's model has written in its latest try. */
function useReplies(id: string): Map<string, string> {
  const [{ after, replies }, setRead] = useState({ after: 0, replies: new Map<string, string>() });
  const events = useAnswer("events", { id, after }, useShared().tick).data;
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

function OneRun({ id }: { id: string }): JSX.Element {
  const [action, replies] = [useAction(), useReplies(id)];
  const run = useAnswer("runStatus", { id }, `${useShared().tick} ${action.count}`).data;
  if (!run) return <></>;
  const tokens = run.usage.inputTokens + run.usage.outputTokens;
  const isUnclaimed = run.state === "waiting" && run.steps.some(({ state }) => state === "ready");
  return (
    <>
      <div class="spread">
        <h2>{run.task} <span class="tag">{run.state}</span> {tokens > 0 && <span class="tag">{tokens.toLocaleString()} tokens, ${run.usage.cost.toFixed(4)}</span>}</h2>
        {["waiting", "running", "paused"].includes(run.state) && (
          <span class="group">
            <button onClick={() => action.run(run.state === "paused" ? "resumeRun" : "pauseRun", { id })}>{run.state === "paused" ? "Resume" : "Pause"}</button>
            <button onClick={() => action.run("cancelRun", { id })}>Cancel the run</button>
          </span>
        )}
      </div>
      <Status of={action} />
      {isUnclaimed && <p class="quiet">Tell your agent to join {id}, or run <code>graphflow runs resume {id} --executor claude</code></p>}
      {[run.reason ?? [], run.errors.slice(0, 3)].flat().map((line) => <p class={run.state === "failed" ? "error" : "quiet"}>{line.split("\n")[0]}</p>)}
      {run.steps.filter(({ question }) => question).map(({ id: step, question }) => (
        <article class="card" key={step}>
          <p class="lines">{question}</p>
          <Ask label={`Your answer to ${step}`} action="Answer" onAsk={(answer) => void action.run("answer", { id, step, answer })} />
        </article>
      ))}
      {run.steps.filter(({ id: step, state }) => state === "claimed" && replies.has(step)).map(({ id: step }) => <pre class="lines" key={step}>{step} ≈ {replies.get(step)?.slice(-600)}</pre>)}
      <Dag steps={run.steps} />
    </>
  );
}

export function Runs({ wish }: { wish?: Wish }): JSX.Element {
  const [chosen, choose] = useState(wish?.input);
  useEffect(() => choose(wish?.input), [wish]);
  const all = useAnswer("runs", {}, useShared().tick);
  const id = chosen ?? all.data?.runs[0]?.runId;
  if (all.data?.runs.length === 0) return <p class="empty">No runs yet. Start one from a plan, or let an agent call graphflow_run.</p>;
  return (
    <div class="runs">
      <ul class="rows" aria-label="Runs">
        {all.data?.runs.slice(0, LISTED).map(({ runId, task, state, doneSteps, totalSteps }) => (
          <li key={runId}>
            <button aria-pressed={runId === id} onClick={() => choose(runId)}>
              {task}
              <span class="quiet spread"><span>{state}</span><span>{doneSteps} of {totalSteps}</span></span>
            </button>
          </li>
        ))}
      </ul>
      <div>
        <Status of={all} />
        {id && <OneRun key={id} id={id} />}
      </div>
    </div>
  );
}
