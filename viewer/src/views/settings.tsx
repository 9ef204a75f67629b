import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Operations, Value } from "../api";
import { describeJob } from "../header";
import { EDITORS, ask, chosenEditor, isInEditor } from "../host";
import { numberProblem, useDraft } from "../parts/forms";
import { Status } from "../parts/status";
import { messageOf, useAction, useAnswer, useShared } from "../state";

const PROVIDERS = ["openai", "anthropic", "bailian", "doubao", "openbmb", "ollama", "llamacpp"];
type Field = [key: string, label: string, choices?: string[]];
const SECTIONS: Record<string, Field[]> = {
  "Index and learning": [
    ["graphPolicy.maxContextTokens", "Tokens for each answer"],
    ["graphPolicy.exclude", "Files to leave out, as in .gitignore"],
    ["graphPolicy.autoIndexOnSave", "Index after each save"],
    ["learningPolicy.enableFlywheel", "Use history, skills and lessons"],
    ["learningPolicy.maxCommits", "Commits of history to read"],
  ],
  "Models, which are optional and are sent code": [
    ["tiers.smart.provider", "Smart provider, for plans", PROVIDERS],
    ["tiers.smart.model", "Smart model"],
    ["tiers.economy.provider", "Economy provider, for summaries", PROVIDERS],
    ["tiers.economy.model", "Economy model"],
    ["embeddingPolicy.provider", "Search by meaning", ["local", "openai", "hash"]],
    ["graphPolicy.reranking.enabled", "Rerank hits"],
    ["graphPolicy.compression.enabled", "Compress packs"],
    ["budgetPolicy.dailyTokenCap", "Tokens a day, at most"],
  ],
};

const LEAST: Record<string, number> = { "graphPolicy.maxContextTokens": 1 };

function Setting({ field: [key, label, choices], setting: { value, overriddenBy }, onSaved }: { field: Field; setting: Operations["settings"][1][string]; onSaved(): void }): JSX.Element {
  const shown = Array.isArray(value) ? value.join("\n") : String(value ?? "");
  const [text, setText] = useDraft(shown);
  const [said, setSaid] = useState<{ text: string; kind: string }>();
  const save = (wanted: Value): void => {
    const saved = ask("saveSetting", { key, value: wanted }).then(({ text }) => ({ text, kind: text.startsWith("Saved") ? "quiet" : "warning" }));
    void saved.catch((error: unknown) => ({ text: messageOf(error), kind: "error" })).then((outcome) => {
      if (outcome.kind === "warning") setText(shown);
      setSaid(outcome);
      onSaved();
    });
  };
  const saveNumber = (typed: string): void => {
    const problem = numberProblem(typed, LEAST[key] ?? 0);
    if (problem) setSaid({ text: problem, kind: "error" });
    else save(Number(typed));
  };
  const typing = (onChange: (typed: string) => void) => ({
    value: text,
    onInput: (event: { currentTarget: { value: string } }) => setText(event.currentTarget.value),
    onChange: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  });
  const control = (): JSX.Element => {
    if (typeof value === "boolean") return <input type="checkbox" checked={value} onChange={(event) => save(event.currentTarget.checked)} />;
    if (typeof value === "number") return <input inputMode="numeric" {...typing(saveNumber)} />;
    if (Array.isArray(value)) return <textarea rows={3} {...typing((typed) => save(typed.split("\n").filter(Boolean)))} />;
    if (!choices) return <input placeholder="The provider's usual" {...typing((typed) => save(typed || null))} />;
    return <select value={shown} onChange={(event) => save(event.currentTarget.value || null)}>{[...new Set(["", ...choices, shown])].map((choice) => <option value={choice}>{choice || "not set"}</option>)}</select>;
  };
  const note = said ?? (overriddenBy ? { text: `Set by ${overriddenBy}, which overrides this page.`, kind: "warning" } : undefined);
  return (
    <div class="setting" role="group" aria-label={key}>
      <label class="field" title={key}>{label}{control()}</label>
      {note && <p class={note.kind} role="status">{note.text}</p>}
    </div>
  );
}

function Actions(): JSX.Element {
  const [action, { root, job }] = [useAction(), useShared()];
  const isBusy = action.isBusy || !!job;
  return (
    <section>
      <h3>Actions</h3>
      <div class="ask">
        <button disabled={isBusy || !root} onClick={() => action.run("index", { rebuild: true })}>Build the graph</button>
        <button disabled={isBusy} onClick={() => action.run("diagnose", {})}>Test the routes</button>
        <button disabled={isBusy || !root} title="Sends code to your Economy model" onClick={() => action.run("enrich", {})}>Write 50 summaries</button>
      </div>
      {job && !action.text ? <p class="budget"><progress aria-label={job.title} value={job.done} max={job.total || undefined} /> {describeJob(job)}</p> : <Status of={action} />}
      {action.text && <pre class="lines" role="status">{action.text}</pre>}
    </section>
  );
}

export function Settings(): JSX.Element {
  const [saves, setSaves] = useState(0);
  const settings = useAnswer("settings", {}, { also: saves });
  // A config that cannot be read has no values, and the last ones may be wrong.
  const values = settings.error ? undefined : settings.data;
  return (
    <div class="columns">
      <div>
        <Status of={{ ...settings, data: values }} />
        {values && Object.entries(SECTIONS).map(([title, fields]) => (
          <section>
            <h3>{title}</h3>
            {fields.map((field) => <Setting key={field[0]} field={field} setting={values[field[0]] ?? { value: null, overriddenBy: null }} onSaved={() => setSaves((count) => count + 1)} />)}
          </section>
        ))}
        <p class="quiet">API keys come from the environment, and are never shown or stored here.</p>
        {!isInEditor && (
          <label class="field">Open files in
            <select onChange={(event) => localStorage.setItem("editor", event.currentTarget.value)}>{EDITORS.map((name) => <option selected={name === chosenEditor()}>{name}</option>)}</select>
          </label>
        )}
      </div>
      <Actions />
    </div>
  );
}
