import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import type { Layer } from "../api";
import { ask } from "../host";
import type { Wish } from "../main";
import { ARROWS, neighbour, ownersOf } from "../map/keys";
import { type Bubble, layOut, nextToOpen } from "../map/layout";
import { RELATIONS } from "../map/palette";
import { Stage } from "../map/stage";
import { Status } from "../parts";
import { useAnswer, useShared } from "../state";
import { Details } from "./details";
import { Search } from "./search";

const MAX_FIRST_NODES = 110;
const LEGENDS: Record<Layer, string[]> = { code: ["calls", "imports", "inherits", "references"], learning: ["changes with", "skill"] };

async function firstOpen(): Promise<string[]> {
  const [open, tried] = [[] as string[], new Set<string>()];
  let scene = (await ask("scene", { open, layer: "code" })).data;
  for (let next = nextToOpen(scene, tried); next; next = nextToOpen(scene, tried)) {
    tried.add(next);
    const wider = (await ask("scene", { open: [...open, next], layer: "code" })).data;
    if (wider.nodes.length > MAX_FIRST_NODES) continue;
    open.push(next);
    scene = wider;
  }
  return open;
}

export function GraphView({ wish, isShown }: { wish?: Wish; isShown: boolean }): JSX.Element {
  const { isDark } = useShared();
  const [open, setOpen] = useState<string[] | null>(null);
  const [layer, setLayer] = useState<Layer>("code");
  const [muted, setMuted] = useState<string[]>([]);
  const [selectedId, select] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const [element, stage, toFrame] = [useRef<HTMLDivElement>(null), useRef<Stage>(), useRef<string | undefined>("./")];
  const scene = useAnswer("scene", open && { open, layer }, layer === "learning" && isShown);
  const bubbles = useMemo(() => (scene.data ? layOut(scene.data) : []), [scene.data]);
  const selected = bubbles.find((bubble) => bubble.id === selectedId);

  const toggle = (bubble: Bubble): void => {
    select(bubble.id);
    if (!bubble.canOpen) return;
    toFrame.current = bubble.id;
    setOpen((all) => (bubble.children.length ? (all ?? []).filter((id) => id !== bubble.id) : [...(all ?? []), bubble.id]));
  };
  const reveal = (anchor: string): void => {
    const id = anchor.replace(/#L\d+-\d+$/, "");
    select((toFrame.current = id));
    setOpen((all) => [...new Set([...(all ?? []), ...ownersOf(id)])]);
    stage.current?.frame(bubbles.find((bubble) => bubble.id === id) ?? selected);
    element.current?.focus();
  };

  useEffect(() => {
    try {
      if (element.current) stage.current = new Stage(element.current, (bubble) => select(bubble?.id), toggle);
    } catch {
      setProblem("This browser has no WebGL, so the graph cannot be drawn. Search and the other views work.");
    }
    void firstOpen().catch(() => []).then((first) => setOpen((all) => [...first, ...(all ?? [])]));
  }, []);
  useEffect(() => (wish?.input ? reveal(wish.input) : undefined), [wish]);
  useEffect(() => {
    stage.current?.show({ bubbles, links: scene.data?.links.filter((link) => !muted.includes(link.relation)) ?? [], selected, isDark });
  }, [bubbles, selected, muted, isDark]);
  useEffect(() => {
    const target = bubbles.find((bubble) => bubble.id === toFrame.current);
    if (!target) return;
    stage.current?.frame(target);
    toFrame.current = undefined;
  }, [bubbles]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const [arrow, view, here] = [ARROWS[event.key], stage.current, selected ?? bubbles[0]];
    const goTo = (bubble?: Bubble): void => bubble && (select(bubble.id), view?.keepInView(bubble));
    const actions: Record<string, () => void> = {
      "+": () => view?.move(1.5),
      "=": () => view?.move(1.5),
      "-": () => view?.move(1 / 1.5),
      "0": () => view?.frame(bubbles[0]),
      Enter: () => here && (here.children.length ? goTo(neighbour(here, [0, 0], true)) : toggle(here)),
      Backspace: () => (selected?.children.length ? toggle(selected) : selected?.owner?.owner && toggle(selected.owner)),
      Escape: () => select(selected?.owner?.owner ? selected.owner.id : undefined),
    };
    const action = arrow ? () => (event.shiftKey ? view?.move(1, arrow[0] / 4, arrow[1] / 4) : here && goTo(neighbour(here, arrow, !selected))) : actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const legend = (relation: string): JSX.Element => {
    const style = RELATIONS[relation];
    const isOn = !muted.includes(relation);
    return (
      <button aria-pressed={isOn} onClick={() => setMuted(isOn ? [...muted, relation] : muted.filter((one) => one !== relation))}>
        <svg width="24" height="8" aria-hidden="true"><path d="M0 4H24" stroke={isDark ? style?.dark : style?.light} stroke-width={1.6 * (style?.width ?? 1)} stroke-dasharray={style?.dash.join(" ")} /></svg>
        {relation}
      </button>
    );
  };

  return (
    <div class="graph">
      <div class="canvas">
        <div ref={element} class="stage" tabIndex={0} role="application" aria-label="Code graph" onKeyDown={onKeyDown} onPointerDown={() => element.current?.focus()} />
        <div class="float top left"><Search isShown={isShown} onChoose={reveal} /><Status of={{ error: problem ?? scene.error }} /></div>
        <div class="float top right">
          <div class="group" role="group" aria-label="Layer">
            <button aria-pressed={layer === "code"} onClick={() => setLayer("code")}>Code</button>
            <button aria-pressed={layer === "learning"} onClick={() => setLayer("learning")}>Learning</button>
          </div>
        </div>
        <div class="float bottom left legend" role="group" aria-label="Relations">
          {LEGENDS[layer].map(legend)}
          {layer === "learning" && <span><span class="badge">1</span> lessons</span>}
        </div>
        <div class="float bottom right">
          <p class="quiet keys">Double-click or <kbd>Enter</kbd> opens<br /><kbd>←</kbd> <kbd>→</kbd> move, <kbd>⌫</kbd> closes</p>
          <div class="group">
            <button aria-label="Zoom in" onClick={() => stage.current?.move(1.5)}>+</button>
            <button aria-label="Zoom out" onClick={() => stage.current?.move(1 / 1.5)}>−</button>
            <button onClick={() => stage.current?.frame(bubbles[0])}>Fit</button>
          </div>
        </div>
        {bubbles.length === 1 && <p class="empty">No files are indexed. Build the graph under Settings to see why.</p>}
      </div>
      {selected?.owner && <Details key={selected.id} bubble={selected} bubbles={bubbles} links={scene.data?.links ?? []} onToggle={() => toggle(selected)} onClose={() => select(undefined)} />}
    </div>
  );
}
