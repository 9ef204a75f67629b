import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { change } from "../address";
import type { Address } from "../api";
import { Ask, Check } from "../parts/forms";
import { EditorLink, NodeLink } from "../parts/links";
import { Rows } from "../parts/lists";
import { NotRead, Result, counted } from "../parts/status";
import { useAnswer } from "../state";

export function Grep({ params }: Pick<Address, "params">): JSX.Element {
  const { pattern = "", regex, anyCase, syntax } = params;
  const question = JSON.stringify(params);
  const [wholeOf, setWholeOf] = useState<string>();
  const isWhole = wholeOf === question;
  const asked = useAnswer("grep", pattern ? { pattern, isFixed: !regex && !syntax, ignoresCase: !!anyCase && !syntax, isStructural: !!syntax, isWhole } : null);
  const found = asked.data;
  const flag = (key: string, label: string, off: Address["params"]): JSX.Element => <Check isOn={!!params[key]} onChange={(isOn) => change({ ...off, [key]: isOn ? "1" : undefined })}>{label}</Check>;
  return (
    <>
      <Ask label="The text to find" action="Grep" initial={pattern} onAsk={(text) => change({ pattern: text }) || asked.again()}>
        {flag("regex", "Regex", { syntax: undefined })}
        {flag("anyCase", "Any case", { syntax: undefined })}
        {flag("syntax", "By syntax", { regex: undefined, anyCase: undefined })}
      </Ask>
      {!pattern && <p class="empty">Find every line that matches, each under the symbol that holds it.</p>}
      <Result of={asked}>
        {found && (
          <>
            <h2>{counted(found.total, "line")} in {counted(found.fileCount, "file")}</h2>
            <NotRead unread={found.unread} />
            <Rows key={question} items={found.matches} first={100} total={found.total} onMore={isWhole ? undefined : () => setWholeOf(question)}>
              {({ path, line, code, symbol }) => (
                <li>
                  <div class="spread wraps"><NodeLink id={symbol ? `${path}#${symbol}` : path}>{symbol ?? path}</NodeLink><EditorLink path={path} line={line} /></div>
                  <code>{code}</code>
                </li>
              )}
            </Rows>
          </>
        )}
      </Result>
    </>
  );
}
