// A hit's signals, in words.
import type { JSX } from "preact";

import type { Hit } from "../api";

const MIN_SHARE = 0.06;
const SIGNALS: Record<string, string> = {
  exact: "it has this name", verbatim: "it has these very words", body: "words in its text", prose: "words in its text", title: "words of the first line",
  name: "its name", names: "its symbols' names", coverage: "its name", owner: "its class's name", path: "its path", mention: "the question names it",
  titleMention: "the question names it", ownerMention: "the question names its class", named: "the question names it", frame: "a stack frame",
  message: "its error message", phrases: "shared phrases", proximity: "words close together", pageRank: "other hits use it", behind: "a named symbol uses it",
  tested: "matching tests call it", file: "its file matches", lead: "the best in its file", bestSymbol: "its best symbol", symbols: "several symbols match",
  callable: "it is a function", lines: "its length", logic: "it makes decisions", history: "similar commits", episodes: "similar runs", meaning: "its meaning",
  related: "related words", relatedCode: "related words", relatedDoc: "related words", bestRelated: "related words", synonyms: "related words", passage: "words close together",
  relatedName: "its name", nameFit: "its name", nameTopic: "its name", synonymNames: "its symbols' names", bestName: "its symbols' names", relatedOwner: "its class's name",
  relatedPath: "its path", pathTopic: "its path", stem: "its path", topic: "its meaning", docTopic: "its meaning", bestTopic: "its meaning", symbolRank: "its best symbol",
  identifiers: "words in its text", rare: "a rare word", size: "its length", branches: "it makes decisions", mainCode: "it is the program's own code", class: "it is a class",
  caller: "it uses another hit", callee: "other hits use it", sibling: "its class matches", neighbour: "a hit is beside it", namesake: "a hit has its name",
  unique: "its name is rare", documented: "it is documented", private: "it is private", folder: "its folder matches",
};

export function Why({ hit }: { hit?: Hit }): JSX.Element {
  if (!hit) return <span class="why">it is no hit itself, but stands beside or is joined to one</span>;
  const shares = new Map<string, number>();
  for (const { signal, share } of hit.signals) {
    const words = SIGNALS[signal] ?? signal;
    shares.set(words, (shares.get(words) ?? 0) + share / hit.score);
  }
  const strongest = [...shares].sort((a, b) => b[1] - a[1]).filter(([, share]) => share >= MIN_SHARE).slice(0, 4);
  return <span class="why">{strongest.map(([words, share]) => <span class="tag">{words} {Math.round(100 * share)}%</span>)}</span>;
}
