import { Graph, layout } from "@dagrejs/dagre";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { change } from "../address";
import type { Step } from "../api";
import { NodeLink } from "../parts/links";
import { counted } from "../parts/status";

const CARD = { width: 220, height: 96 };
const MAX_DRAWN = 200;

function arrange(steps: Step[]): Map<string, { x: number; y: number }> {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 64 }).setDefaultEdgeLabel(() => ({}));
  // A step's id could be any word, such as "constructor".
  steps.forEach((step) => graph.setNode(`#${step.id}`, { ...CARD }));
  steps.forEach((step) => step.dependsOn.forEach((before) => graph.setEdge(`#${before}`, `#${step.id}`)));
  layout(graph);
  const places = steps.map(({ id }) => graph.node(`#${id}`) as { x: number; y: number });
  // Dagre orders a column as it likes. Steps that run side by side are read from the top.
  const heights = new Map(places.map(({ x }) => [x, places.filter((other) => other.x === x).map(({ y }) => y).sort((a, b) => a - b)]));
  return new Map(steps.map(({ id }, at) => [id, { x: places[at]?.x ?? 0, y: heights.get(places[at]?.x ?? 0)?.shift() ?? 0 }]));
}

/** Without the start that it shares with another step's, such as the goal that both are a part of. */
function titleOf(step: Step, all: Step[]): string {
  const whole = (one: Step): string => one.title ?? one.task.split("\n")[0] ?? "";
  const end = whole(step).lastIndexOf(": ");
  const isShared = end > 0 && all.some((other) => other !== step && whole(other).startsWith(whole(step).slice(0, end)));
  return isShared ? whole(step).slice(end + 2) : whole(step);
}

function Facts({ title, lines, arePaths }: { title: string; lines?: string[]; arePaths?: boolean }): JSX.Element | null {
  return lines?.length ? <><dt>{title}</dt><dd>{lines.map((line) => <div>{arePaths ? <NodeLink id={line} /> : line}</div>)}</dd></> : null;
}

/** Of very many, those from a little before the chosen one, or the first that is not over. */
function excerpt(all: Step[], chosenId?: string): Step[] {
  const first = all.findIndex(({ id, state }) => (chosenId ? id === chosenId : state !== "done" && state !== "skipped"));
  const start = Math.max(0, Math.min(first - MAX_DRAWN / 4, all.length - MAX_DRAWN));
  const ids = new Set(all.slice(start, start + MAX_DRAWN).map(({ id }) => id));
  return all.filter(({ id }) => ids.has(id)).map((step) => ({ ...step, dependsOn: step.dependsOn.filter((id) => ids.has(id)) }));
}

export function Dag({ steps: all, chosenId }: { steps: Step[]; chosenId?: string }): JSX.Element {
  const steps = excerpt(all, chosenId);
  const places = useMemo(() => arrange(steps), [JSON.stringify(steps.map((step) => [step.id, step.dependsOn]))]);
  const at = (id: string): { x: number; y: number } => places.get(id) ?? { x: 0, y: 0 };
  const [width, height] = [Math.max(0, ...steps.map(({ id }) => at(id).x)) + CARD.width / 2, Math.max(0, ...steps.map(({ id }) => at(id).y)) + CARD.height / 2];
  const wire = (before: string, after: string): JSX.Element => {
    const [x1, x2] = [at(before).x + CARD.width / 2, at(after).x - CARD.width / 2];
    return <path d={`M${x1} ${at(before).y}C${x1 + 36} ${at(before).y} ${x2 - 40} ${at(after).y} ${x2} ${at(after).y}m-7 -4l7 4l-7 4`} />;
  };
  const chosen = steps.find((step) => step.id === chosenId) ?? steps[0];
  return (
    <>
      {steps.length < all.length && <p class="quiet">{steps.length} of {all.length} steps are drawn, around the one that is chosen.</p>}
      <div class="dag">
        <svg width={width} height={height} aria-hidden="true">{steps.flatMap((step) => step.dependsOn.map((before) => wire(before, step.id)))}</svg>
        {steps.map((step) => (
          <button class="step" data-state={step.state} data-warned={step.warnings?.length ? "" : undefined} aria-pressed={step === chosen} onClick={() => change({ step: step.id })} style={{ width: `${CARD.width}px`, height: `${CARD.height}px`, left: `${at(step.id).x - CARD.width / 2}px`, top: `${at(step.id).y - CARD.height / 2}px` }}>
            <span class="spread"><strong class="files" title={step.id}>{/^\d/.test(step.id) && "Step "}{step.id}</strong><span class="tag">{step.agent ? (step.agent === "graphflow executor" ? "running" : `claimed by ${step.agent}`) : step.warnings?.length ? counted(step.warnings.length, "warning") : (step.state ?? step.tier)}</span></span>
            <span class="title">{titleOf(step, steps)}</span>
            <span class="quiet files">{step.writes.length > 1 ? `${step.writes.length} files: ` : ""}{step.writes.join(", ")}</span>
          </button>
        ))}
      </div>
      {chosen && (
        <article class="card">
          <h2>Step {chosen.id}</h2>
          <p class="lines">{chosen.task}</p>
          {chosen.warnings?.map((warning) => <p class="warning">{warning}</p>)}
          <dl>
            <Facts title="Waits for" lines={chosen.dependsOn} />
            <Facts title="Writes" lines={chosen.writes} arePaths />
            <Facts title="Reads" lines={chosen.reads} arePaths />
            <Facts title="Skipped" lines={chosen.reason ? [chosen.reason] : []} />
            <Facts title="Verify" lines={chosen.verify} />
            <Facts title="Went wrong" lines={chosen.retryHints} />
            <Facts title="Past notes" lines={chosen.lessons} />
            <Facts title="Hints" lines={chosen.hints} />
          </dl>
          {chosen.output !== undefined && <pre class="lines">{typeof chosen.output === "string" ? chosen.output : JSON.stringify(chosen.output, null, 2)}</pre>}
          {chosen.context && <details><summary>The source that its agent gets</summary><pre>{chosen.context}</pre></details>}
        </article>
      )}
    </>
  );
}
