// The panel while nothing is selected: the project's parts, and what each relies on.
import type { JSX } from "preact";

import type { Layer } from "../api";
import { type Bubble, labelOf } from "../map/layout";
import { fill } from "../map/palette";
import { type Pair, reliedOn } from "../map/reliance";
import { NodeLink } from "../parts/links";
import { Rows, Section } from "../parts/lists";
import { counted } from "../parts/status";
import { useShared } from "../state";

const PARTS = 8;

const closedIn = (bubble: Bubble): Bubble[] => (bubble.children.length ? bubble.children.flatMap(closedIn) : [bubble]);

export function Overview({ root, pairs, layer }: { root: Bubble; pairs: Pair[]; layer: Layer }): JSX.Element {
  const { isDark } = useShared();
  const parts = closedIn(root).filter(({ role, files, owner }) => role === "source" && files > 0 && owner).sort((a, b) => b.weight - a.weight);
  const row = (part: Bubble): JSX.Element => {
    const [first, ...others] = reliedOn(pairs, part);
    return (
      <li>
        <div class="spread">
          <span><span class="swatch" style={{ background: fill(part, isDark, false) }} /><NodeLink id={part.id}>{labelOf(part)}</NodeLink></span>
          <span class="quiet nowrap">{counted(part.files, "file")}</span>
        </div>
        {first && <div class="quiet">{layer === "code" ? "relies most on" : "changes most with"} {labelOf(first.to)}{others.length > 0 && `, and ${counted(others.length, "other")}`}</div>}
      </li>
    );
  };
  return (
    <>
      <h2>{root.name} <span class="tag">{counted(root.files, "file")}</span></h2>
      <p class="quiet">
        A circle is as large as its code; tests, docs and data are grey. {layer === "code" ? "Its arrow leads to what it relies on most." : "Its arrow leads to what commits change with it most."}
      </p>
      {parts.length > 0 && <Section title="Source, largest first" count={parts.length}><Rows items={parts} first={PARTS}>{row}</Rows></Section>}
      <p class="quiet keys">Double-click or <kbd>Enter</kbd> opens, <kbd>⌫</kbd> closes, arrows move, <kbd>/</kbd> searches.</p>
    </>
  );
}
