import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Skill } from "../api";
import { Ask, Note, Place, Status } from "../parts";
import { useAction, useAnswer, useShared } from "../state";

const REFRESH_SECONDS = 5;

function SkillCard({ skill }: { skill: Skill }): JSX.Element {
  return (
    <article class="card">
      <div class="spread"><h2>{skill.name}</h2><span class="tag">{skill.retired ? `retired: ${skill.retired}` : `score ${skill.score.toFixed(2)}`}</span></div>
      <ol>{skill.files.map((file) => <li>{file.includes("*") ? file : <Place id={file} />}</li>)}</ol>
      <details>
        <summary>Held in {skill.successes} of {skill.uses} runs</summary>
        {skill.evidence.map(({ task, outcome }) => <p><span class="tag">{outcome}</span> {task}</p>)}
      </details>
    </article>
  );
}

export function Learned(): JSX.Element {
  const action = useAction();
  const version = `${action.count} ${Math.floor(useShared().tick / REFRESH_SECONDS)}`;
  const [skills, lessons] = [useAnswer("skills", {}, version), useAnswer("lessons", {}, version)];
  const [about, setAbout] = useState("");
  const [doomed, setDoomed] = useState<string>();
  const [added, setAdded] = useState(0);
  const add = (text: string): void => void action.run("addLesson", { text, about: about.trim() ? [about.trim()] : [] }).then(({ error }) => error ?? setAdded(added + 1));
  return (
    <>
      <Status of={action} />
      <div class="columns">
        <section>
          <div class="spread"><h3>Skills</h3><button onClick={() => action.run("reflect", {})}>Learn from past runs</button></div>
          <Status of={skills} />
          {skills.data?.skills.length === 0 && <p class="quiet">None yet. They form from runs that recur and succeed.</p>}
          {skills.data?.skills.map((skill) => <SkillCard key={skill.id} skill={skill} />)}
          {action.text && <pre role="status">{action.text}</pre>}
        </section>
        <section>
          <h3>Lessons <span class="count">{lessons.data?.total}</span></h3>
          <Ask key={added} label="Something worth knowing" action="Add" onAsk={add}>
            <input aria-label="About" placeholder="About (a name or path)" value={about} onInput={(event) => setAbout(event.currentTarget.value)} />
          </Ask>
          <ul class="rows">
            {lessons.data?.lessons.map((lesson) => (
              <Note key={lesson.id} lesson={lesson}>
                <button onBlur={() => setDoomed(undefined)} onClick={() => (doomed === lesson.id ? action.run("deleteLesson", { id: lesson.id }) : setDoomed(lesson.id))}>
                  {doomed === lesson.id ? "Really delete" : "Delete"}
                </button>
              </Note>
            ))}
          </ul>
        </section>
      </div>
    </>
  );
}
