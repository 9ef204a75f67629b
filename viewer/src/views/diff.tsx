// A unified diff, file by file.
import type { JSX } from "preact";

import { Rows } from "../parts/lists";

const FIRST_FILES = 20;

interface DiffLine {
  mark: string;
  /** In the old file, or for an added line in the new. */
  number?: number;
  text: string;
}

interface FileDiff {
  from: string;
  to: string;
  lines: DiffLine[];
}

/** A hunk's header says how long it is, so a removed line that starts with `--` is not taken for a file. */
function parse(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  let [before, after, left] = [0, 0, 0];
  for (const line of diff.split("\n")) {
    const [file, mark, hunk] = [files.at(-1), line.charAt(0), /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line)];
    if (left > 0 && mark !== "\\") {
      file?.lines.push({ mark, number: mark === "+" ? after : before, text: line.slice(1) });
      [before, after, left] = [before + Number(mark !== "+"), after + Number(mark !== "-"), left - (mark === " " ? 2 : 1)];
    } else if (hunk) {
      [before, after, left] = [Number(hunk[1]), Number(hunk[3]), Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1)];
      if (file?.lines.length) file.lines.push({ mark: "@", text: "⋯" });
    } else if (line.startsWith("--- ")) {
      files.push({ from: line.slice(4), to: "", lines: [] });
    } else if (file && line.startsWith("+++ ")) {
      file.to = line.slice(4);
    }
  }
  return files;
}

function File({ from, to, lines }: FileDiff): JSX.Element {
  const [old, now] = [from, to].map((name) => (name === "/dev/null" ? undefined : name.slice(2)));
  const count = (mark: string): number => lines.filter((line) => line.mark === mark).length;
  return (
    <li>
      <details open>
        <summary>
          {old && now && old !== now ? `${old} → ${now}` : (old ?? now)} {!(old && now) && <span class="tag">{old ? "deleted" : "new"}</span>} <span class="added">+{count("+")}</span> <span class="removed">−{count("-")}</span>
        </summary>
        {lines.length > 0 && <pre class="source"><div class="widest">{lines.map(({ mark, number, text }) => <div data-mark={mark} data-line={number ?? ""}>{mark === "@" ? "" : mark} {text}{"\n"}</div>)}</div></pre>}
      </details>
    </li>
  );
}

export function Diff({ diff }: { diff: string }): JSX.Element {
  return <div class="diff"><Rows items={parse(diff)} first={FIRST_FILES} label="Diff">{(file) => <File key={file.from + file.to} {...file} />}</Rows></div>;
}
