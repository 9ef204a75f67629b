import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

import type { Item, Lesson } from "../api";
import { EditorLink, NodeLink } from "./links";

const FIRST = 50;
const STEP = 1000;

interface RowsProps<T> {
  items: T[];
  /** How many are shown at first. */
  first?: number;
  /** How many there are, if `items` are not all. */
  total?: number;
  /** Asks for the rest. Without it, there is no more to be had. */
  onMore?(): void;
  label?: string;
  children(item: T): JSX.Element;
}

/** A list that says so wherever it is cut. */
export function Rows<T>({ items, first = FIRST, total = items.length, onMore, label, children }: RowsProps<T>): JSX.Element {
  const [limit, setLimit] = useState(first);
  const shown = items.slice(0, limit);
  const more = (): void => {
    setLimit(shown.length + STEP);
    if (items.length < total) onMore?.();
  };
  return (
    <>
      <ul class="rows" aria-label={label}>{shown.map(children)}</ul>
      {shown.length < total && (
        <p class="quiet more">
          {shown.length.toLocaleString()} of {total.toLocaleString()}{" "}
          {shown.length < items.length || onMore ? <button onClick={more}>{total - shown.length > STEP ? "Show more" : "Show all"}</button> : "fit in one answer; narrow the question for the rest."}
        </p>
      )}
    </>
  );
}

export function Section({ title, count, children }: { title: string; count?: number; children: ComponentChildren }): JSX.Element {
  return <section aria-label={title}><h3>{title} <span class="count">{count?.toLocaleString()}</span></h3>{children}</section>;
}

export function ItemRow({ item, indent = 0 }: { item: Item; indent?: number }): JSX.Element {
  const note = item.reason ?? item.note;
  return (
    <li style={{ paddingLeft: `${16 * indent}px` }}>
      <div class="spread wraps">
        <span>
          <NodeLink id={item.id}>{item.name}</NodeLink> {item.grade === "possible" && <span class="tag" title="It is not proven, so check it">possible</span>} {note && <span class="quiet">{note}</span>}
        </span>
        <EditorLink path={item.path} line={item.line} />
      </div>
      {item.code && <code>{item.code}</code>}
    </li>
  );
}

export function Items({ title, ...rows }: { title: string } & Omit<RowsProps<Item>, "children">): JSX.Element | null {
  const count = rows.total ?? rows.items.length;
  return count ? <Section title={title} count={count}><Rows {...rows}>{(item) => <ItemRow item={item} />}</Rows></Section> : null;
}

export function Note({ lesson, children }: { lesson: Lesson; children?: ComponentChildren }): JSX.Element {
  return (
    <li class="note">
      <div class="spread"><q>{lesson.text}</q>{children}</div>
      {lesson.about.length === 0 && <div class="quiet">It is about no code, so it is in no pack or plan.</div>}
      {lesson.about.map(({ id, state }) => <div>{state === "gone" ? id : <NodeLink id={id} />} {state !== "current" && <span class="tag">{state}</span>}</div>)}
    </li>
  );
}
