import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Layer } from "../api";
import { type Bubble, holdsFiles, labelOf } from "../map/layout";
import { type Pair, reliedOn, reliersOf } from "../map/reliance";
import { EditorLink, Go, NodeLink } from "../parts/links";
import { ItemRow, Note, Rows, Section } from "../parts/lists";
import { NotRead, Status, counted } from "../parts/status";
import { useAnswer } from "../state";

/** Few enough that the next list is in sight. */
const FIRST = 4;
const ALL_LESSONS = 100_000;
const CALLABLE = ["function", "method", "property", "macro"];

interface Props {
  bubble: Bubble;
  pairs: Pair[];
  layer: Layer;
  onToggle(): void;
  onClose(): void;
}

function Neighbours({ title, pairs, side }: { title: string; pairs: Pair[]; side: "from" | "to" }): JSX.Element | null {
  const row = (pair: Pair): JSX.Element => <li class="spread"><NodeLink id={pair[side].id}>{labelOf(pair[side])}</NodeLink><span class="quiet">{pair.weight.toLocaleString()}</span></li>;
  return pairs.length ? <Section title={title} count={pairs.length}><Rows items={pairs} first={2 * FIRST}>{row}</Rows></Section> : null;
}

function Walk({ title, relation, target }: { title: string; relation: string; target: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const asked = useAnswer("walk", { relation, target, isWhole });
  const found = asked.data?.definitions[0];
  const unlikely = found?.unlikely ?? [];
  return (
    <Section title={title} count={found?.total}>
      <Status of={asked} />
      {found?.total === 0 && <p class="quiet">None that {relation === "callees" ? "is in the project" : "spells its name"}.</p>}
      {found && <Rows items={found.results} first={FIRST} total={found.total} onMore={isWhole ? undefined : () => setWhole(true)}>{(item) => <ItemRow item={item} />}</Rows>}
      {unlikely.length > 0 && (
        <details class="quiet">
          <summary>{counted(unlikely.length, "other line")} with its name</summary>
          <Rows items={unlikely}>{({ path, line, reason }) => <li class="spread">{reason}<EditorLink path={path} line={line} /></li>}</Rows>
        </details>
      )}
      <NotRead unread={found?.unread} />
    </Section>
  );
}

export function Details({ bubble, pairs, layer, onToggle, onClose }: Props): JSX.Element {
  const { id, kind } = bubble;
  const [isSymbol, isCallable] = [!holdsFiles(kind) && kind !== "file", CALLABLE.includes(kind)];
  const source = useAnswer("source", holdsFiles(kind) ? null : { id });
  const notes = useAnswer("lessons", kind === "files" ? null : { about: id, limit: ALL_LESSONS });
  const [text, lessons] = [source.data, notes.data?.lessons ?? []];
  return (
    <>
      <div class="spread">
        <h2 aria-live="polite">{bubble.name} <span class="tag">{holdsFiles(kind) ? counted(bubble.files, "file") : kind}</span></h2>
        <span class="group">
          {bubble.canOpen && <button onClick={onToggle}>{bubble.children.length ? "Collapse" : "Expand"}</button>}
          <button aria-label="Close" onClick={onClose}>×</button>
        </span>
      </div>
      <p class="spread">
        {text ? <EditorLink path={text.path} line={bubble.line}>{text.path}:{bubble.line} ↗</EditorLink> : <span class="quiet">{labelOf(bubble)}</span>}
        {kind !== "files" && <Go class="link" to={{ view: "impact", params: { target: id } }}>Impact</Go>}
      </p>
      <Status of={source} />
      <Status of={{ error: source.error ? undefined : notes.error }} />
      {lessons.length > 0 && <Section title="Notes from past work" count={lessons.length}><Rows items={lessons} first={FIRST}>{(lesson) => <Note lesson={lesson} />}</Rows></Section>}
      {text && (
        <pre class="source" tabIndex={0} aria-label="Source">
          {text.lines.map((line, at) => <div data-line={text.startLine + at}>{line}{"\n"}</div>)}
          {[...(text.more ? [`${counted(text.more, "more line")}, in the editor`] : []), ...text.notes].map((note) => <div class="quiet">{note}</div>)}
        </pre>
      )}
      {isSymbol && <Walk title={isCallable ? "Callers" : "Used by"} relation={isCallable ? "callers" : "references"} target={id} />}
      {isSymbol && (isCallable || bubble.canOpen) && <Walk title="Callees" relation="callees" target={id} />}
      {!isSymbol && layer === "code" && <><Neighbours title="Relies on" side="to" pairs={reliedOn(pairs, bubble)} /><Neighbours title="Relied on by" side="from" pairs={reliersOf(pairs, bubble)} /></>}
      {!isSymbol && layer === "learning" && <Neighbours title="Changes with" side="to" pairs={reliedOn(pairs, bubble)} />}
    </>
  );
}
