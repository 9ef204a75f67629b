// What the binary is asked, and what it answers. `crates/cli/src/ui` is the other side.

export type Layer = "code" | "learning";

export interface SceneNode {
  id: string;
  parent: number | null;
  name: string;
  kind: string;
  role: string;
  line: number;
  files: number;
  weight: number;
  canOpen: boolean;
  hidden: number;
  lessons: number;
}

export interface Link {
  from: number;
  to: number;
  relation: string;
  weight: number;
}

export interface Scene {
  nodes: SceneNode[];
  links: Link[];
  hiddenLinks: number;
}

export interface Hit {
  path: string;
  name?: string;
  kind?: string;
  score: number;
  signals: { signal: string; share: number }[];
}

export interface Anchor {
  id: string;
  path: string;
  name: string;
  layer: "L1" | "L2" | "L3";
  startLine: number;
}

export interface Place {
  id: string;
  path: string;
  name: string;
  kind: string;
  startLine: number;
}

export interface Item extends Place {
  line: number;
  code: string;
  grade: "asserted" | "possible";
  depth?: number;
  note?: string;
  reason?: string;
}

export interface Line {
  path: string;
  line: number;
}

export interface Leftover extends Line {
  code: string;
  reason: string;
  rank: "likely" | "possible" | "unlikely";
}

export interface Unread {
  path: string;
  reason: string;
}

export interface Group {
  total: number;
  isCut: boolean;
  results: Item[];
  tests?: Item[];
  routes?: string[];
  coChanges?: { path: string; together: number; commits: number }[];
  unlikely?: Leftover[];
  unread?: Unread[];
}

export interface Question {
  question: string;
  /** The words of the task that a candidate replaces. */
  subject: string;
  candidates: string[];
}

export interface Change {
  applied: boolean;
  files: string[];
  edits: Line[];
  leftovers: Leftover[];
  /** The leftovers that a rename can take in. */
  acceptable: Line[];
  unread: Unread[];
  questions: Question[];
  diff: string;
  digest: string;
}

/** A line from 1, and a column from 0. */
export interface TextEdit {
  start: [number, number];
  end: [number, number];
  text: string;
}

export interface Edits {
  files: { path: string; isNew: boolean; isDeleted: boolean; movesTo: string | null; edits: TextEdit[] }[];
  optional: [path: string, edit: TextEdit][];
  leftovers: Leftover[];
  questions: Question[];
}

export interface Route {
  method: string;
  path: string;
  handler: Place | null;
  declaredAt: string;
  isPartial: boolean;
}

export interface RouteFlow {
  callers: Item[];
  middleware: Place[];
  handler: Place | null;
  calls: Item[];
  tables: Item[];
  templates: Item[];
  tests: Item[];
  isCut: boolean;
}

export interface Step {
  id: string;
  task: string;
  title?: string;
  warnings?: string[];
  dependsOn: string[];
  writes: string[];
  state?: string;
  agent?: string;
  tier?: string;
  reads?: string[];
  verify?: string[];
  retryHints?: string[];
  lessons?: string[];
  hints?: string[];
  context?: string;
  kind?: string;
  question?: string;
  reason?: string;
  output?: unknown;
  usage?: Usage;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cost: number;
}

export interface Run {
  runId: string;
  state: string;
  task: string;
  doneSteps: number;
  totalSteps: number;
}

export interface Lesson {
  id: string;
  text: string;
  about: { id: string; state: string }[];
}

export interface Skill {
  id: string;
  name: string;
  score: number;
  uses: number;
  successes: number;
  files: string[];
  retired: string | null;
  evidence: { runId: string; task: string; outcome: string }[];
}

export type Value = string | number | boolean | string[] | null;
export interface Pulse {
  root: string;
  files: number;
  /** Each changes when that does. */
  generation: string;
  lessons: string;
  commit: string;
  config: string;
}

export interface Job {
  title: string;
  phase: string;
  done: number;
  total: number;
}

type None = Record<string, never>;

/** Each operation's arguments, and its data. */
export interface Operations {
  pulse: [None, Pulse];
  progress: [None, Job | null];
  scene: [{ open: string[]; reveal?: string; layer: Layer }, Scene];
  source: [{ id: string }, { path: string; startLine: number; lines: string[]; more: number; notes: string[] } | null];
  search: [{ query: string }, { files: Hit[]; symbols: Hit[] }];
  preview: [{ query: string; maxTokens?: number }, { pack: { tokens: number; maxTokens: number; savedTokens: number; unsure?: boolean; anchors: Anchor[] }; passages: string[] }];
  complete: [{ typed: string; limit: number }, { definitions: Place[]; definitionCount: number; isCut: boolean; paths: Place[]; pathCount: number }];
  definitionAt: [Line & { name: string }, string | null];
  walk: [{ relation: string; target?: string; diff?: string; isWhole?: boolean }, { definitions: Group[] }];
  routes: [None, { routes: Route[]; gaps: (Line & { reason: string })[] }];
  routeFlow: [{ label: string; declaredAt: string }, RouteFlow | null];
  unused: [None, { symbols: Place[]; unread: Unread[] }];
  grep: [
    { pattern: string; isFixed: boolean; ignoresCase: boolean; isStructural: boolean; isWhole: boolean },
    { matches: (Line & { code: string; symbol: string | null })[]; total: number; fileCount: number; unread: Unread[] },
  ];
  plan: [{ task: string; brainstorm: boolean; isOffline?: boolean }, { reasons: string[]; ideas: string[]; questions: Question[]; steps: Step[] }];
  change: [{ task: string; accepted: Line[]; seen?: string }, Change];
  edits: [{ task: string; accepted: Line[] }, Edits];
  undo: [{ isDry: boolean }, Change];
  run: [{ task: string }, Run];
  runs: [None, { runs: Run[] }];
  runStatus: [{ id: string }, Run & { steps: Step[]; usage: Usage; errors: string[]; warnings: string[]; reason?: string }];
  pauseRun: [{ id: string }, Run];
  resumeRun: [{ id: string }, Run];
  answer: [{ id: string; step: string; answer: string }, Run];
  events: [{ id: string; after: number }, { number: number; type: string; node: string | null; text: string | null }[]];
  cancelRun: [{ id: string }, Run];
  skills: [None, { skills: Skill[] }];
  episodes: [None, unknown];
  lessons: [{ about?: string; words?: string; limit?: number }, { lessons: Lesson[]; total: number }];
  editLesson: [{ id: string; text: string; about: string[] }, unknown];
  addLesson: [{ text: string; about: string[] }, unknown];
  deleteLesson: [{ id: string }, unknown];
  reflect: [None, unknown];
  index: [{ rebuild: boolean }, unknown];
  inspect: [None, unknown];
  enrich: [None, unknown];
  diagnose: [None, unknown];
  settings: [None, Record<string, { value: Value; overriddenBy: string | null }>];
  saveSetting: [{ key: string; value: Value }, unknown];
}

export type Op = keyof Operations;
export interface Answer<O extends Op> {
  data: Operations[O][1];
  text: string;
  notices: string[];
}

export const STOPPED = "GraphFlow has stopped; start it again";

export async function post<O extends Op>(url: string, token: string, op: O, args: Operations[O][0]): Promise<Answer<O>> {
  const sent = fetch(url, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify({ ...args, op }) });
  const response = await sent.catch(() => Promise.reject(new Error(STOPPED)));
  const body = (await response.json().catch(() => Promise.reject(new Error(STOPPED)))) as Answer<O> & { error?: string };
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const VIEWS = ["graph", "context", "impact", "routes", "unused", "grep", "plan", "runs", "learned", "settings"] as const;
export type View = (typeof VIEWS)[number];

/** A view, and all that it needs to show the same again. */
export interface Address {
  view: View;
  params: Record<string, string | undefined>;
}

/** Between an editor's panel and its extension. */
export type FromPanel = { id: number; op: Op; args: Operations[Op][0] } | { open: string; line: number } | { review: string; accepted: Line[] } | { ready: true };
export type ToPanel = { id: number; answer?: Answer<Op>; error?: string } | Address;
