import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** What is typed in a field. It starts anew whenever `initial` changes. */
export function useDraft(initial = ""): [string, (text: string) => void] {
  const [text, setText] = useState(initial);
  useLayoutEffect(() => setText(initial), [initial]);
  return [text, setText];
}

interface AskProps {
  label: string;
  action: string;
  initial?: string;
  onAsk(text: string): void;
  children?: ComponentChildren;
}

/** Enter asks, and Shift+Enter starts a line. */
export function Ask({ label, action, initial, onAsk, children }: AskProps): JSX.Element {
  const [text, setText] = useDraft(initial);
  const submit = (event: Event): void => {
    event.preventDefault();
    onAsk(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => (event.key === "Enter" && !event.shiftKey && !event.isComposing ? submit(event) : undefined);
  return (
    <form class="ask" noValidate onSubmit={submit}>
      <textarea aria-label={label} placeholder={label} value={text} rows={Math.min(8, text.split("\n").length)} onInput={(event) => setText(event.currentTarget.value)} onKeyDown={onKeyDown} />
      {children}
      <button class="primary">{action}</button>
    </form>
  );
}

export function Check({ isOn, onChange, title, children }: { isOn: boolean; onChange(isOn: boolean): void; title?: string; children: string }): JSX.Element {
  return <label class="check" title={title}><input type="checkbox" checked={isOn} onChange={() => onChange(!isOn)} /> {children}</label>;
}

/** Why `text` is no whole number in that range, if it is none. */
export function numberProblem(text: string, least: number, most = Number.MAX_SAFE_INTEGER): string | undefined {
  const isRight = /^\d+$/.test(text.trim()) && least <= Number(text) && Number(text) <= most;
  return isRight ? undefined : `Give a whole number ${most < Number.MAX_SAFE_INTEGER ? `from ${least} to ${most.toLocaleString("en")}` : `of at least ${least}`}.`;
}

interface ConfirmProps {
  question: string;
  action: string;
  onAnswer(isYes: boolean): void;
  children?: ComponentChildren;
}

/** The second click of a double click answers nothing, wherever it lands. */
export function Confirm({ question, action, onAnswer, children }: ConfirmProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const answer = (isYes: boolean) => (event: MouseEvent) => event.detail < 2 && onAnswer(isYes);
  return (
    <dialog ref={dialog} aria-label={question} onClose={() => onAnswer(false)}>
      <h2>{question}</h2>
      {children}
      <div class="buttons"><button onClick={answer(false)}>Keep it</button><button class="danger" onClick={answer(true)}>{action}</button></div>
    </dialog>
  );
}

export function Copy({ text }: { text: string }): JSX.Element {
  const [done, setDone] = useState<{ text: string; label: string }>();
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => "Copied", () => "The browser refused").then((label) => setDone({ text, label }));
  return <button onClick={copy}>{done?.text === text ? done.label : "Copy"}</button>;
}
