// The packed extension, installed in code-server and driven in Chromium. `tools/package.py` packs it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { browserPath, env, graphflow, needs, onPath, openPage, repository, scratch, shop } from "./support.js";

const packages = join(repository, "target/packages");
const vsix = existsSync(packages) && readdirSync(packages).find((name) => name.endsWith(".vsix"));
const EDITOR = needs(browserPath && vsix && onPath("code-server"), "a packed extension, and Chromium and code-server");
const CHAT = [
  ["csrf token", "check_csrf_token"], ["/graph tax_for", "Cart.total"], ["/plan rename Gateway to Port", "writes"], ["/run rename refund to undo", "ready"],
  ["/learn Rates are per country", "Rates are per country"], ["/history", "undo"], ["/skills", "skill"], ["/diagnose", "Providers"],
];
const QUIET = { "workbench.startupEditor": "none", "telemetry.telemetryLevel": "off", "extensions.autoCheckUpdates": false, "files.autoSave": "off", "workbench.secondarySideBar.defaultVisibility": "hidden" };

// The editor hands a message to no participant unless it has a model. This one cannot answer.
const IDLE_MODEL = `//- extensions/test.model-1.0.0/package.json
{"name": "model", "publisher": "test", "version": "1.0.0", "engines": {"vscode": "^1.95.0"}, "main": "main.js", "activationEvents": ["*"],
 "enabledApiProposals": ["chatProvider"], "contributes": {"languageModelChatProviders": [{"vendor": "copilot", "displayName": "Idle"}]}}
//- extensions/test.model-1.0.0/main.js
const vscode = require("vscode");
const model = { id: "idle", name: "Idle", family: "idle", version: "1", maxInputTokens: 999, maxOutputTokens: 9, isDefault: true, isUserSelectable: true, capabilities: { toolCalling: true } };
exports.activate = () => { vscode.lm.registerLanguageModelChatProvider("copilot", { provideLanguageModelChatInformation: () => [model] }); setTimeout(() => vscode.lm.selectChatModels()); };
`;

// Unpacking the extension is slow, so the tests share one copy.
const extensions = join(scratch(IDLE_MODEL, "data"), "extensions");
let isInstalled = false;

async function editor(t, folder, settings = {}) {
  const data = scratch(`//- User/settings.json\n${JSON.stringify(QUIET)}\n//- Machine/settings.json\n${JSON.stringify(settings)}`, "data");
  // It needs the Node.js that is beside it.
  const PATH = dirname(onPath("code-server")) + delimiter + env.PATH;
  const [flags, options] = [["--user-data-dir", data, "--extensions-dir", extensions], { env: { ...env, PATH, EXTENSIONS_GALLERY: "{}" }, detached: true }];
  if (!isInstalled) execFileSync("code-server", [...flags, "--install-extension", join(packages, vsix)], options);
  isInstalled = true;
  const server = spawn("code-server", [...flags, "--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"], options);
  t.after(() => process.kill(-server.pid, "SIGKILL"));
  const address = await new Promise((resolve) => createInterface(server.stdout).on("line", (line) => line.includes("HTTP server listening") && resolve(line.match(/http:\S+/)[0])));
  const page = await openPage(t);
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  await page.goto(address + (folder ? `?folder=${encodeURIComponent(folder)}` : "?ew=true"));
  await page.locator(".statusbar-item").first().waitFor();
  const command = async (title, input) => {
    // An open palette does not learn of the commands that are loaded after it.
    for (let tries = 20; ; tries--) {
      await page.locator(".part.statusbar").focus();
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(`>${title}`);
      const chosen = page.locator(".quick-input-list .label-name", { hasText: title }).first().click({ timeout: 2_000 });
      if (await chosen.then(() => true, (error) => assert.ok(tries, error))) break;
      await page.keyboard.press("Escape");
    }
    if (!input) return;
    await page.getByText("to confirm").waitFor();
    await page.keyboard.type(`${input}\n`);
  };
  const panel = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  return { page, command, panel, shows: (text) => panel.getByText(text).locator("visible=true").first().waitFor() };
}

test("every command works, a node opens at its line, and a save is indexed", EDITOR, async (t) => {
  const root = shop();
  const { page, command, panel, shows } = await editor(t, root);
  await command("GraphFlow: Show Graph");
  await page.getByText("GraphFlow: 9 files").waitFor();
  await panel.locator(".stage[aria-description*='cart.py']").waitFor();
  await command("GraphFlow: Plan & Brainstorm", "rename `tax_for` to `levy`");
  await shows("Start a run");
  await command("GraphFlow: Run Task", "rename `tax_for` to `levy`");
  await shows("Cancel the run");
  await command("GraphFlow: Show Routes");
  await shows("No known framework");
  await command("GraphFlow: Grep", "no rate is known");
  await shows("1 line in 1 file");
  await panel.getByLabel("Back").click();
  await shows("No known framework");
  await command("GraphFlow: Skill Insights");
  await shows("Learn from past runs");
  await command("GraphFlow: Show Settings");
  await shows("Tokens for each answer");
  await command("GraphFlow: Enrich Graph");
  await page.locator(".notification-toast", { hasText: /provider/ }).waitFor();
  await command("GraphFlow: Install MCP");
  await page.getByRole("dialog").getByRole("button", { name: "Install", exact: true }).click();
  await page.locator(".notification-toast", { hasText: "server is set up" }).waitFor();
  assert.equal(JSON.parse(readFileSync(join(root, ".vscode/mcp.json"))).servers.graphflow.command, join(env.HOME, ".graphflow/bin/graphflow"));

  await command("GraphFlow: Preview Context", "tax_for");
  await panel.getByText("shop/tax.py:4").click();
  await page.getByText("Ln 4, Col 1").waitFor();
  await page.keyboard.type("SAVED_IN_THE_EDITOR = 1\n");
  await page.keyboard.press("Control+s");
  await panel.getByText("shop/tax.py:5").waitFor();
  await page.getByText("GraphFlow: 11 files").waitFor();
});

test("a rename at the cursor, and a move from the plan, go through the editor's own preview", EDITOR, async (t) => {
  const root = shop('//- shop/hooks.py\nLABEL = "税 🎉"; NAME = "tax_for"\n');
  const { page, command, panel } = await editor(t, root, { "files.refactoring.autoSave": true });
  const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : "");
  const preview = page.locator(".bulk-edit-panel");
  const apply = async (path, pattern) => {
    assert.doesNotMatch(read(path), pattern);
    await preview.getByRole("button", { name: "Apply" }).click();
    for (let tries = 100; !pattern.test(read(path)); tries--) await page.waitForTimeout(100).then(() => assert.ok(tries, read(path)));
  };
  await command("GraphFlow: Grep", "tax_for(net");
  await panel.getByText(/^shop\/cart.py:\d+/).click();
  await page.getByText(/^Ln \d+, Col 1/).waitFor();
  for (const key of ["Control+f", ..."tax_for(net", "Escape", "ArrowLeft"]) await page.keyboard.press(key);
  await command("GraphFlow: Rename Symbol", "levy");
  await preview.locator(".monaco-list-row", { hasText: "hooks.py" }).getByRole("checkbox").check();
  await apply("shop/tax.py", /def levy\(/);
  await page.waitForTimeout(500);
  assert.match(read("shop/cart.py"), /levy\(net/);
  assert.equal(read("shop/hooks.py"), 'LABEL = "税 🎉"; NAME = "levy"\n');

  await command("GraphFlow: Plan & Brainstorm", "move shop/tax.py to shop/levies.py");
  await panel.getByText("Review in the editor").click();
  await apply("shop/levies.py", /def levy\(/);
  await page.waitForTimeout(500);
  assert.match(read("shop/cart.py"), /levies import/);
});

test("the chat participant answers each of its commands", EDITOR, async (t) => {
  const root = shop();
  const { page, command } = await editor(t, root);
  await command("GraphFlow: Show Graph");
  await page.getByText("GraphFlow: 9 files").waitFor();
  await command("Chat: Open Chat");
  for (const [words, reply] of CHAT) {
    await page.locator(".interactive-input-editor").first().click();
    await page.keyboard.type(`@graphflow ${words} `, { delay: 30 });
    await page.keyboard.press("Enter");
    await page.locator(".interactive-response.chat-most-recent-response", { hasText: reply }).waitFor();
  }
  assert.equal(graphflow(root, "lessons", "list").total, 1);
});

test("settings open with no folder", EDITOR, async (t) => {
  const { command, shows } = await editor(t);
  await command("GraphFlow: Show Settings");
  await shows("Tokens for each answer");
});

test("a missing program gets a message that says how to get it", EDITOR, async (t) => {
  const { page, command } = await editor(t, shop(), { "graphflow.path": "no-such-program" });
  await command("GraphFlow: Show Graph");
  await page.locator(".notification-toast", { hasText: /Cannot start "no-such-program".*cargo install/ }).waitFor();
});
