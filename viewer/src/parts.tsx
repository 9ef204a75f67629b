// Small pieces that several views share. All text goes through Preact, so it stays text.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Item, Lesson } from "./api";
import { editorLink } from "./host";
import { useShared } from "./state";

export function Status({ of }: { of: { error?: string; isBusy?: boolean; data?: unknown } }): JSX.Element | null {
  if (of.error) return <p class="error" role="alert">{of.error}</p>;
  return of.isBusy && of.data === undefined ? <p class="quiet" role="status">Working…</p> : null;
}

export function Place({ id, children }: { id: string; children?: ComponentChildren }): JSX.Element {
  const { show } = useShared();
  return <button class="link" title={`Show ${id} in the graph`} onClick={() => show("graph", id)}>{children ?? id}</button>;
}

export function EditorLink({ path, line, children }: { path: string; line: number; children: ComponentChildren }): JSX.Element {
  return <a {...editorLink(useShared().root, path, line)} title="Open in the editor">{children}</a>;
}

export function Items({ title, items, total }: { title: string; items: Item[]; total?: number }): JSX.Element | null {
  if (items.length === 0) return null;
  return (
    <section>
      <h3>{title} <span class="count">{total ?? items.length}</span></h3>
      <ul class="rows">
        {items.map((item) => (
          <li>
            <div class="spread">
              <span><Place id={item.id}>{item.name}</Place> {item.grade === "possible" && <span class="tag" title="Only the name matches">possible</span>}</span>
              <EditorLink path={item.path} line={item.line}>{item.path}:{item.line}</EditorLink>
            </div>
            <code>{item.code}</code>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Note({ lesson, children }: { lesson: Lesson; children?: ComponentChildren }): JSX.Element {
  return (
    <li class="note">
      <div class="spread"><q>{lesson.text}</q>{children}</div>
      {lesson.about.map(({ id, state }) => <div>{state === "gone" ? id : <Place id={id} />} {state !== "current" && <span class="tag">{state}</span>}</div>)}
    </li>
  );
}

interface Question {
  label: string;
  action: string;
  initial?: string;
  onAsk(text: string): void;
  children?: ComponentChildren;
}

/** Enter asks, and Shift+Enter starts a line. */
export function Ask({ label, action, initial = "", onAsk, children }: Question): JSX.Element {
  const [text, setText] = useState(initial);
  useEffect(() => setText(initial), [initial]);
  const submit = (event: Event): void => {
    event.preventDefault();
    onAsk(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => (event.key === "Enter" && !event.shiftKey && !event.isComposing ? submit(event) : undefined);
  return (
    <form class="ask" onSubmit={submit}>
      <textarea aria-label={label} placeholder={label} value={text} rows={Math.min(8, text.split("\n").length)} onInput={(event) => setText(event.currentTarget.value)} onKeyDown={onKeyDown} />
      {children}
      <button class="primary">{action}</button>
    </form>
  );
}
