// The built binary, through the official TypeScript client.
import assert from "node:assert/strict";
import { delimiter } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

import { binaries, read, scratch, shop } from "./support.js";

async function withServer({ command = "graphflow", args = ["mcp"], cwd, env, roots }, use) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: roots ? { roots: { listChanged: true } } : {} });
  if (roots) {
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: roots.map((root) => ({ uri: pathToFileURL(root).href })) }));
  }
  const own = { HOME: scratch(), PATH: binaries + delimiter + process.env.PATH, ...env };
  await client.connect(new StdioClientTransport({ command, args, cwd, env: own }));
  const call = async (tool, toolArguments) => {
    const result = await client.callTool({ name: `graphflow_${tool}`, arguments: toolArguments });
    assert.ok(!result.isError, result.content[0].text);
    return result.content[0].text;
  };
  await use(call, client).finally(() => client.close());
}

const QUESTION = { query: "how is a request's CSRF token checked?" };

test("a question gets its source back within the budget", () =>
  withServer({ cwd: shop() }, async (call, client) => {
    const { tools } = await client.listTools();
    assert.equal(tools[0].name, "graphflow_preview_context");
    const text = await call("preview_context", QUESTION);
    assert.match(text, /^## shop\/security\/csrf\.py#check_csrf_token \(4-7\)\ndef check_csrf_token/);
    assert.match(text, /hmac\.compare_digest/);
    const { tokens } = JSON.parse(await call("preview_context", { ...QUESTION, format: "json" }));
    assert.equal(tokens, countTokens(text));
    assert.ok(tokens <= 1500);
    assert.match(await call("navigate", { relation: "callers", target: "tax_for" }), /13 #Cart\.total/);
  }));

test("the client's roots beat an unrelated working directory, and can change", () => {
  const roots = [shop()];
  return withServer({ cwd: scratch(), args: ["mcp", "--root", "${workspaceFolder}"], roots }, async (call, client) => {
    assert.match(await call("preview_context", QUESTION), /def check_csrf_token/);
    roots[0] = scratch("//- lone.py\nx = 1");
    await client.sendRootsListChanged();
    assert.match(await call("index", {}), /Indexed 1 file,/);
  });
});

for (const [name, path] of [["Claude Code", "claude-code/.mcp.json"], ["Cursor", "cursor/.cursor/mcp.json"]]) {
  test(`the config for ${name} starts a server on the project`, () => {
    const root = shop();
    const { command, args } = JSON.parse(read(`integrations/${path}`)).mcpServers.graphflow;
    const expanded = args.map((arg) => arg.replace("${workspaceFolder}", root));
    const env = name === "Claude Code" ? { CLAUDE_PROJECT_DIR: root } : {};
    return withServer({ command, args: expanded, cwd: scratch(), env }, async (call) => {
      assert.match(await call("preview_context", QUESTION), /def check_csrf_token/);
    });
  });
}

test("all of the client's roots are served", () => {
  const roots = [shop(), scratch("//- lone.py\ndef lonely(): pass")];
  return withServer({ cwd: scratch(), roots }, async (call) => {
    assert.match(await call("preview_context", QUESTION), /def check_csrf_token/);
    assert.match(await call("preview_context", { query: "lonely" }), /def lonely/);
  });
});
