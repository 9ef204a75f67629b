// The graph's keys. They work wherever the focus is, unless that has a use for them.
import { useLayoutEffect } from "preact/hooks";

import type { Bubble } from "./layout";
import type { Stage } from "./stage";

const ARROWS: Record<string, [right: number, up: number]> = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The first child of an open node, or else the nearest sibling in that direction. */
function neighbour(from: Bubble, [right, up]: [number, number], goesIn: boolean): Bubble | undefined {
  if (goesIn && from.children.length) return from.children.toSorted((a, b) => b.room - a.room)[0];
  const cost = (other: Bubble): number => {
    const [dx, dy] = [other.x - from.x, other.y - from.y];
    const ahead = dx * right + dy * up;
    return ahead > 0 ? ahead + 2 * Math.abs(dx * up - dy * right) : Infinity;
  };
  return from.owner?.children.filter((other) => cost(other) < Infinity).toSorted((a, b) => cost(a) - cost(b))[0];
}

interface Graph {
  stage?: Stage;
  root?: Bubble;
  selected?: Bubble;
  select(bubble?: Bubble, replaces?: boolean): void;
  toggle(bubble: Bubble): void;
}

function actionOf(event: KeyboardEvent, { stage, root, selected, select, toggle }: Graph): (() => unknown) | undefined {
  const [arrow, here] = [ARROWS[event.key], selected ?? root];
  // Back should not have to retrace every arrow.
  const goTo = (bubble?: Bubble): void => bubble && (select(bubble, selected !== undefined), stage?.keepInView(bubble));
  if (arrow) return () => (event.shiftKey ? stage?.move(1, arrow[0] / 4, arrow[1] / 4) : here && goTo(neighbour(here, arrow, !selected)));
  const actions: Record<string, () => unknown> = {
    "+": () => stage?.move(1.5),
    "=": () => stage?.move(1.5),
    "-": () => stage?.move(1 / 1.5),
    "0": () => stage?.frame(root),
    Enter: () => here && (here.children.length ? goTo(neighbour(here, [0, 0], true)) : toggle(here)),
    Backspace: () => (selected?.children.length ? toggle(selected) : selected?.owner?.owner && toggle(selected.owner)),
    Escape: () => select(selected?.owner?.owner ? selected.owner : undefined),
  };
  return actions[event.key];
}

export function useKeys(isShown: boolean, graph: Graph): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const takers = `input, textarea, select, dialog, pre, [role=separator]${event.key === "Enter" ? ", a, button, summary" : ""}`;
      const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || (event.target instanceof Element && event.target.closest(takers));
      const action = isShown && !isTaken && actionOf(event, graph);
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
