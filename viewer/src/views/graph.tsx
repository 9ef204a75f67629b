import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { change } from "../address";
import type { Address, Layer } from "../api";
import { useKeys } from "../map/keys";
import { type Bubble, layOut } from "../map/layout";
import { RELATIONS } from "../map/palette";
import { chooseLines, pairsOf } from "../map/reliance";
import { useScene } from "../map/scene";
import { Stage } from "../map/stage";
import { Status } from "../parts/status";
import { useShared } from "../state";
import { Details } from "./details";
import { Overview } from "./overview";
import { Panel } from "./panel";

const LEGENDS: Record<Layer, string[]> = { code: ["calls", "imports", "inherits", "references", "requests", "in tests"], learning: ["changes with", "skill"] };

function Legend({ layer, muted, onChange }: { layer: Layer; muted: string[]; onChange(muted: string[]): void }): JSX.Element {
  const { isDark } = useShared();
  const entry = (relation: string): JSX.Element => {
    const [style, isOn] = [RELATIONS[relation], !muted.includes(relation)];
    return (
      <button aria-pressed={isOn} onClick={() => onChange(isOn ? [...muted, relation] : muted.filter((one) => one !== relation))}>
        <svg width="20" height="8" aria-hidden="true"><path d="M0 4H20" stroke={isDark ? style?.dark : style?.light} stroke-width={1.6 * (style?.width ?? 1)} stroke-dasharray={style?.dash.join(" ")} /></svg>
        {relation}
      </button>
    );
  };
  return <div class="legend" role="group" aria-label="Relations">{LEGENDS[layer].map(entry)}{layer === "learning" && <span><span class="badge">1</span> lessons</span>}</div>;
}

export function GraphView({ params, isShown }: Pick<Address, "params"> & { isShown: boolean }): JSX.Element {
  const { isDark } = useShared();
  const [node, layer]: [string | undefined, Layer] = [params.node, params.layer === "learning" ? "learning" : "code"];
  const [muted, setMuted] = useState(["in tests"]);
  const [problem, setProblem] = useState<string>();
  const [element, stage] = [useRef<HTMLDivElement>(null), useRef<Stage>()];
  const { scene, isGone, setOpen } = useScene(node, layer, isShown);
  const bubbles = useMemo(() => (scene.data ? layOut(scene.data) : []), [scene.data]);
  const pairs = useMemo(() => pairsOf(bubbles, scene.data?.links.filter((link) => !muted.includes(link.relation)) ?? []), [bubbles, muted]);
  const selected = bubbles.find((bubble) => bubble.id === node && bubble.owner);

  // The camera goes to a node that was chosen from outside the picture, or opened, and nowhere else.
  const [pointedAt, toFrame] = [useRef<{ id?: string }>(), useRef<{ id?: string; isOpen?: boolean }>()];
  const select = (bubble?: Bubble, replaces = false): void => {
    pointedAt.current = { id: bubble?.id };
    change({ node: bubble?.id }, replaces);
  };
  const toggle = (bubble: Bubble): void => {
    select(bubble);
    if (!bubble.canOpen) return;
    toFrame.current = { id: bubble.id, isOpen: !bubble.children.length };
    setOpen(bubble.id, !bubble.children.length);
  };
  const handlers = useRef({ select, toggle });
  handlers.current = { select, toggle };
  useEffect(() => {
    try {
      if (element.current) stage.current = new Stage(element.current, (bubble) => handlers.current.select(bubble), (bubble) => handlers.current.toggle(bubble));
    } catch {
      setProblem("This browser has no WebGL, so the graph cannot be drawn. The panel, search and the other views work.");
    }
  }, []);
  useEffect(() => {
    if (!pointedAt.current || pointedAt.current.id !== node) toFrame.current = { id: node };
    pointedAt.current = undefined;
  }, [node]);
  useEffect(() => stage.current?.show({ bubbles, pairs, selected, isDark }), [bubbles, pairs, selected, isDark]);
  useEffect(() => {
    if (!toFrame.current || scene.isBusy || !isShown) return;
    const { id, isOpen } = toFrame.current;
    const target = id ? bubbles.find((bubble) => bubble.id === id) : bubbles[0];
    // An effect of the first click can run after the second, when the node has not opened yet.
    if (target && isOpen !== undefined && isOpen !== target.children.length > 0) return;
    if (target) stage.current?.frame(target);
    if (target || isGone) toFrame.current = undefined;
  });
  useKeys(isShown, { stage: stage.current, root: bubbles[0], selected, select, toggle });

  const undrawn = chooseLines(pairs, selected).left + (scene.data?.hiddenLinks ?? 0);
  const layerButton = (name: Layer, label: string): JSX.Element => <button aria-pressed={layer === name} onClick={() => change({ layer: name === "code" ? undefined : name })}>{label}</button>;
  return (
    <div class="graph">
      <div class="canvas">
        <div class="toolbar">
          <div class="group" role="group" aria-label="Layer">{layerButton("code", "Code")}{layerButton("learning", "Learning")}</div>
          <Legend layer={layer} muted={muted} onChange={setMuted} />
          <div class="group">
            <button aria-label="Zoom in" onClick={() => stage.current?.move(1.5)}>+</button>
            <button aria-label="Zoom out" onClick={() => stage.current?.move(1 / 1.5)}>−</button>
            <button onClick={() => stage.current?.frame(bubbles[0])}>Fit</button>
          </div>
        </div>
        <div class="picture">
          <div ref={element} class="stage" tabIndex={0} role="application" aria-label="Code graph" onPointerDown={() => element.current?.focus()} />
          <div class="messages"><Status of={problem ? { error: problem } : scene} /></div>
          {undrawn > 0 && <p class="undrawn quiet">{undrawn.toLocaleString()} weaker lines are not drawn</p>}
          {bubbles.length === 1 && <p class="empty">No files are indexed. Build the graph under Settings to see why.</p>}
        </div>
      </div>
      <Panel key={selected?.id}>
        {isGone && <p class="warning" role="alert">{node} is no longer in the project. <button onClick={() => select(undefined)}>Dismiss</button></p>}
        {selected ? <Details bubble={selected} pairs={pairs} layer={layer} onToggle={() => toggle(selected)} onClose={() => select(undefined)} /> : bubbles[0] && <Overview root={bubbles[0]} pairs={pairs} layer={layer} />}
      </Panel>
    </div>
  );
}
