// A mechanical change: its diff and its leftovers, and then applying and undoing it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Change, Leftover, Line } from "../api";
import { isInEditor, reviewInEditor } from "../host";
import { Confirm } from "../parts/forms";
import { EditorLink } from "../parts/links";
import { Rows, Section } from "../parts/lists";
import { NotRead, Result, Status, counted } from "../parts/status";
import { useAction, useAnswer } from "../state";
import { Diff } from "./diff";

type Decision = "accepted" | "dismissed";
const keyOf = ({ path, line, code }: Leftover): string => `${path}:${line}:${code}`;

interface LeftoversProps {
  leftovers: Leftover[];
  acceptable: Line[];
  decisions: Map<string, Decision>;
  decide?(leftover: Leftover, decision?: Decision): void;
}

function Leftovers({ leftovers, acceptable, decisions, decide }: LeftoversProps): JSX.Element {
  const canAccept = new Set(acceptable.map(({ path, line }) => `${path}:${line}`));
  const row = (one: Leftover): JSX.Element => {
    const decision = decisions.get(keyOf(one));
    const button = (own: Decision, label: string, title: string): JSX.Element => <button title={title} aria-pressed={decision === own} onClick={() => decide?.(one, decision === own ? undefined : own)}>{label}</button>;
    return (
      <li class="leftover" data-decision={decision} key={keyOf(one)}>
        <div class="spread">
          <span><span class="tag" data-rank={one.rank}>{one.rank}</span> {one.reason} <EditorLink path={one.path} line={one.line} /></span>
          {decide && <span class="group">{canAccept.has(`${one.path}:${one.line}`) && button("accepted", "Accept", "Rename it here too")}{button("dismissed", "Dismiss", "It needs no change")}</span>}
        </div>
        <code>{one.code}</code>
      </li>
    );
  };
  return <Section title="Leftovers" count={leftovers.length}>{leftovers.length ? <Rows items={leftovers} first={10}>{row}</Rows> : <p class="quiet">No other line spells the name.</p>}</Section>;
}

function Applied({ change, dismissed, onUndone }: { change: Change; dismissed(leftover: Leftover): boolean; onUndone(): void }): JSX.Element {
  const undo = useAction<"undo">();
  const [toUndo, setToUndo] = useState<Change>();
  const left = change.leftovers.filter((one) => !dismissed(one));
  const refusal = undo.data?.questions[0]?.question;
  // The last change may be an agent's by now, so its files are shown first.
  const answer = (isYes: boolean): void => {
    setToUndo(undefined);
    if (isYes) void undo.run("undo", { isDry: false }).then(({ data }) => data?.applied && onUndone());
  };
  return (
    <article class="card" aria-label="Change">
      <div class="spread">
        <h2 role="status">Changed {counted(change.edits.length, "line")} in {counted(change.files.length, "file")}</h2>
        <button disabled={undo.isBusy} onClick={() => void undo.run("undo", { isDry: true }).then(({ data }) => data?.questions.length === 0 && setToUndo(data))}>Undo</button>
      </div>
      <Status of={refusal ? { error: refusal } : undo} />
      {toUndo && <Confirm question="Take back the last change?" action="Take it back" onAnswer={answer}><p class="lines">{toUndo.files.join("\n")}</p></Confirm>}
      {left.length > 0 && <Leftovers leftovers={left} acceptable={[]} decisions={new Map()} />}
      <Diff diff={change.diff} />
    </article>
  );
}

/** What was applied on this page, by task, so that it can be undone after a look elsewhere. */
export const applied = new Map<string, { change: Change; decisions: Map<string, Decision> }>();

export function Mechanical({ task, isWanted, onChange }: { task: string; isWanted: boolean; onChange(): void }): JSX.Element | null {
  const done = applied.get(task);
  const [decisions, setDecisions] = useState(done?.decisions ?? new Map<string, Decision>());
  const plain = useAnswer("change", isWanted && !done ? { task, accepted: [] } : null);
  const leftovers = plain.data?.leftovers ?? [];
  const accepted = leftovers.filter((one) => decisions.get(keyOf(one)) === "accepted").map(({ path, line }) => ({ path, line }));
  const widened = useAnswer("change", accepted.length && !done ? { task, accepted } : null);
  const [asked, write] = [accepted.length ? { ...plain, ...widened } : plain, useAction<"change">()];
  if (done) return <Applied change={done.change} dismissed={(one) => decisions.get(keyOf(one)) === "dismissed"} onUndone={() => (applied.delete(task), onChange())} />;

  const [change, refusal] = [asked.data, asked.data?.questions[0]?.question];
  // A task that takes thought has its steps, and nothing here.
  if (!change || (refusal && !refusal.startsWith("Refused"))) return isWanted ? <Status of={asked} /> : null;
  const decide = (leftover: Leftover, decision?: Decision): void => {
    const next = new Map(decisions);
    if (decision) next.set(keyOf(leftover), decision);
    else next.delete(keyOf(leftover));
    setDecisions(next);
  };
  const apply = (): void => void write.run("change", { task, accepted, seen: change.digest }).then(({ data }) => data?.applied && (applied.set(task, { change: data, decisions }), onChange()));
  const likely = leftovers.filter((one) => one.rank === "likely" && !decisions.has(keyOf(one))).length;
  return (
    <article class="card" aria-label="Change">
      <Result of={asked}>
        <div class="spread">
          <h2 class={refusal && "error"}>{refusal ?? `This changes ${counted(change.edits.length, "line")} in ${counted(change.files.length, "file")}`}</h2>
          {!refusal && (
            <button class="primary" disabled={asked.isBusy || write.isBusy} onClick={isInEditor ? () => reviewInEditor(task, accepted) : apply}>
              {isInEditor ? "Review in the editor" : likely ? `Apply, leaving ${counted(likely, "likely leftover")}` : "Apply"}
            </button>
          )}
        </div>
        <Status of={{ error: write.error ?? write.data?.questions[0]?.question }} />
        <NotRead unread={change.unread} />
        {(!refusal || leftovers.length > 0) && <Leftovers leftovers={leftovers} acceptable={plain.data?.acceptable ?? []} decisions={decisions} decide={refusal ? undefined : decide} />}
        <Diff diff={change.diff} />
      </Result>
    </article>
  );
}
