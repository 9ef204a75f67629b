import type { JSX } from "preact";

import type { Value } from "../api";
import { EDITORS, chosenEditor, isInEditor } from "../host";
import { Status } from "../parts";
import { useAction, useAnswer, useShared } from "../state";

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

function Control({ value, choices, save }: { value: Value; choices?: string[]; save(value: Value): void }): JSX.Element {
  if (typeof value === "boolean") return <input type="checkbox" checked={value} onChange={(event) => save(event.currentTarget.checked)} />;
  if (typeof value === "number") return <input type="number" defaultValue={String(value)} onChange={(event) => save(event.currentTarget.valueAsNumber)} />;
  if (Array.isArray(value)) return <textarea rows={3} defaultValue={value.join("\n")} onChange={(event) => save(event.currentTarget.value.split("\n").filter(Boolean))} />;
  if (!choices) return <input placeholder="The provider's usual" defaultValue={value ?? ""} onChange={(event) => save(event.currentTarget.value || null)} />;
  return (
    <select value={value ?? ""} onChange={(event) => save(event.currentTarget.value || null)}>
      {[...new Set(["", ...choices, value ?? ""])].map((choice) => <option value={choice}>{choice || "not set"}</option>)}
    </select>
  );
}

export function Settings(): JSX.Element {
  const [action, hasProject] = [useAction(), useShared().root !== ""];
  const settings = useAnswer("settings", {}, action.count);
  const values = settings.data;
  return (
    <div class="columns">
      <div>
        <Status of={settings} />
        {values && Object.entries(SECTIONS).map(([title, fields]) => (
          <section>
            <h3>{title}</h3>
            {fields.map(([key, label, choices]) => (
              <label class="field" title={key}>{label}<Control value={values[key] ?? null} choices={choices} save={(value) => action.run("saveSetting", { key, value })} /></label>
            ))}
          </section>
        ))}
        <p class="quiet">API keys come from the environment, and are never shown or stored here.</p>
        {!isInEditor && (
          <label class="field">Open files in
            <select onChange={(event) => localStorage.setItem("editor", event.currentTarget.value)}>{EDITORS.map((name) => <option selected={name === chosenEditor()}>{name}</option>)}</select>
          </label>
        )}
      </div>
      <section>
        <h3>Actions</h3>
        <div class="ask">
          <button disabled={!hasProject} onClick={() => action.run("index", { rebuild: true })}>Build the graph</button>
          <button onClick={() => action.run("diagnose", {})}>Test the routes</button>
          <button disabled={!hasProject} title="Sends code to your Economy model" onClick={() => action.run("enrich", {})}>Write 50 summaries</button>
        </div>
        <Status of={action} />
        {action.text && <pre class="lines" role="status">{action.text}</pre>}
      </section>
    </div>
  );
}
