import type { JSX } from "preact";

import type { Link } from "../api";
import { type Bubble, isWithin } from "../map/layout";
import { EditorLink, Items, Note, Place, Status } from "../parts";
import { useAnswer } from "../state";

const LISTED = 12;

interface Props {
  bubble: Bubble;
  bubbles: Bubble[];
  links: Link[];
  onToggle(): void;
  onClose(): void;
}

function Neighbours({ title, side, bubble, bubbles, links }: { title: string; side: "from" | "to" } & Props): JSX.Element | null {
  const sums = new Map<string, number>();
  for (const link of links) {
    const [own, other] = [bubbles[link[side]], bubbles[link[side === "from" ? "to" : "from"]]];
    if (other && isWithin(own, bubble) && !isWithin(other, bubble)) sums.set(other.id, (sums.get(other.id) ?? 0) + link.weight);
  }
  const rows = [...sums].sort((a, b) => b[1] - a[1]).slice(0, LISTED);
  return rows.length ? (
    <section>
      <h3>{title} <span class="count">{sums.size}</span></h3>
      <ul class="rows">{rows.map(([id, count]) => <li class="spread"><Place id={id} /><span class="quiet">{count}</span></li>)}</ul>
    </section>
  ) : null;
}

export function Details(props: Props): JSX.Element {
  const { bubble, onToggle, onClose } = props;
  const { id, kind } = bubble;
  const isSymbol = kind !== "folder" && kind !== "file";
  const source = useAnswer("source", kind === "folder" ? null : { id });
  const callers = useAnswer("walk", isSymbol ? { relation: "callers", target: id } : null).data?.definitions[0];
  const callees = useAnswer("walk", isSymbol ? { relation: "callees", target: id } : null).data?.definitions[0];
  const lessons = useAnswer("lessons", { about: id }).data?.lessons ?? [];
  const text = source.data;
  return (
    <aside aria-label="Details">
      <div class="spread">
        <h2 aria-live="polite">{bubble.name} <span class="tag">{kind}</span></h2>
        <span class="group">
          {bubble.canOpen && <button onClick={onToggle}>{bubble.children.length ? "Collapse" : "Expand"}</button>}
          <button aria-label="Close" onClick={onClose}>×</button>
        </span>
      </div>
      <p>{text ? <EditorLink path={text.path} line={bubble.line}>{text.path}:{bubble.line} ↗</EditorLink> : <span class="quiet">{id}</span>}</p>
      <Status of={source} />
      {lessons.length > 0 && <section><h3>Notes from past work</h3><ul class="rows">{lessons.slice(0, LISTED).map((lesson) => <Note lesson={lesson} />)}</ul></section>}
      {text && (
        <pre class="source" tabIndex={0} aria-label="Source">
          {text.lines.map((line, at) => <div data-line={text.startLine + at}>{line}{"\n"}</div>)}
          {text.more > 0 && <div class="quiet">{text.more} more lines</div>}
          {text.notes.map((note) => (
            <div class="quiet" key={note}>{note}</div>
          ))}
        </pre>
      )}
      <Items title="Callers" items={callers?.results ?? []} total={callers?.total} />
      <Items title="Callees" items={callees?.results ?? []} total={callees?.total} />
      {!isSymbol && <><Neighbours title="Used by" side="to" {...props} /><Neighbours title="Uses" side="from" {...props} /></>}
    </aside>
  );
}
