import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { change } from "../address";
import type { Address, Lesson, Skill } from "../api";
import { Ask, Confirm } from "../parts/forms";
import { NodeLink } from "../parts/links";
import { Note, Rows, Section } from "../parts/lists";
import { Result, Status } from "../parts/status";
import { useAction, useAnswer, useShared } from "../state";

const REFRESH_SECONDS = 5;
const [FIRST_LESSONS, ALL_LESSONS] = [50, 100_000];

function SkillCard({ skill }: { skill: Skill }): JSX.Element {
  return (
    <article class="card">
      <div class="spread"><h2>{skill.name}</h2><span class="tag">{skill.retired ? `retired: ${skill.retired}` : `score ${skill.score.toFixed(2)}`}</span></div>
      <ol>{skill.files.map((file) => <li>{file.includes("*") ? file : <NodeLink id={file} />}</li>)}</ol>
      <details>
        <summary>Held in {skill.successes} of {skill.uses} runs</summary>
        {skill.evidence.map(({ task, outcome }) => <p><span class="tag">{outcome}</span> {task}</p>)}
      </details>
    </article>
  );
}

/** Writes a new lesson, or `lesson` anew. An empty About keeps what it is about. */
function LessonForm({ lesson, onSaved }: { lesson?: Lesson; onSaved(): void }): JSX.Element {
  const action = useAction();
  const [target, setTarget] = useState("");
  const save = (text: string): void => {
    const about = target.trim() ? [target.trim()] : [];
    void (lesson ? action.run("editLesson", { id: lesson.id, text, about }) : action.run("addLesson", { text, about })).then(({ error }) => error ?? onSaved());
  };
  return (
    <>
      <Ask label={lesson ? "The lesson" : "Something worth knowing"} action={lesson ? "Save" : "Add"} initial={lesson?.text} onAsk={save}>
        <input aria-label={lesson ? "Now about" : "About"} placeholder={lesson ? "About the same code" : "About (a name or path)"} value={target} onInput={(event) => setTarget(event.currentTarget.value)} />
        {lesson && <button type="button" onClick={onSaved}>Cancel</button>}
      </Ask>
      <Status of={action} />
    </>
  );
}

function Lessons({ words }: { words: string }): JSX.Element {
  const [saved, setSaved] = useState(0);
  const [limit, setLimit] = useState(FIRST_LESSONS);
  const [editedId, setEditedId] = useState<string>();
  const [toDelete, setToDelete] = useState<Lesson>();
  const deletion = useAction();
  const asked = useAnswer("lessons", { words, limit }, { also: `${saved} ${deletion.count}` });
  const [added, setAdded] = useState(0);
  const answer = (isYes: boolean): void => {
    if (isYes && toDelete) void deletion.run("deleteLesson", { id: toDelete.id });
    setToDelete(undefined);
  };
  const row = (lesson: Lesson): JSX.Element =>
    lesson.id === editedId ? <li key={lesson.id}><LessonForm lesson={lesson} onSaved={() => (setEditedId(undefined), setSaved(saved + 1))} /></li> : (
      <Note key={lesson.id} lesson={lesson}>
        <span class="group"><button onClick={() => setEditedId(lesson.id)}>Edit</button><button onClick={() => setToDelete(lesson)}>Delete</button></span>
      </Note>
    );
  return (
    <Section title={words ? "Lessons that match" : "Lessons"} count={asked.data?.total}>
      <LessonForm key={added} onSaved={() => (setAdded(added + 1), setSaved(saved + 1))} />
      <div class="ask"><input type="search" class="wide" aria-label="Find lessons" placeholder="Find lessons by their words or their code" value={words} onInput={(event) => change({ words: event.currentTarget.value }, true)} /></div>
      <Status of={{ error: deletion.error }} />
      <Result of={asked}><Rows items={asked.data?.lessons ?? []} first={FIRST_LESSONS} total={asked.data?.total} onMore={() => setLimit(ALL_LESSONS)}>{row}</Rows></Result>
      {toDelete && <Confirm question="Delete this lesson?" action="Really delete" onAnswer={answer}><p><q>{toDelete.text}</q></p></Confirm>}
    </Section>
  );
}

export function Learned({ params: { words = "" } }: Pick<Address, "params">): JSX.Element {
  const reflection = useAction();
  const skills = useAnswer("skills", {}, { also: `${reflection.count} ${Math.floor(useShared().tick / REFRESH_SECONDS)}` });
  return (
    <div class="columns">
      <Lessons words={words} />
      <Section title="Skills" count={skills.data?.skills.length}>
        <button disabled={reflection.isBusy} onClick={() => reflection.run("reflect", {})}>Learn from past runs</button>
        <Status of={reflection} />
        {reflection.text && <pre class="lines" role="status">{reflection.text}</pre>}
        <Status of={skills} />
        {skills.data?.skills.length === 0 && <p class="quiet">None yet. They form from runs that recur and succeed.</p>}
        <Rows items={skills.data?.skills ?? []} first={20}>{(skill) => <li key={skill.id} class="bare"><SkillCard skill={skill} /></li>}</Rows>
      </Section>
    </div>
  );
}
