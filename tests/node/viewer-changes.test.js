// A change before it is made, routes and unused code.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BROWSER, edit, go, intercept, lacks, press, region, shows, text, type, view, visit } from "./page.js";
import { scratch, shop } from "./support.js";

const APPLICATION = `//- app/models.py
from sqlmodel import SQLModel
class Item(SQLModel, table=True):
    title: str
//- app/store.py
from app.models import Item
def all_items(session):
    return session.query(Item)
def _never_called():
    pass
//- app/main.py
from fastapi import FastAPI
from fastapi.templating import Jinja2Templates
from app.store import all_items
app = FastAPI()
templates = Jinja2Templates(directory="templates")
@app.get("/items")
def list_items(request):
    return templates.TemplateResponse("items.html", {"items": all_items(None)})
@app.post("/login")
def login():
    pass
//- templates/items.html
<ul>{% for item in items %}<li>{{ item.title }}</li>{% endfor %}</ul>
//- web/api.js
export function loadItems() { return fetch("/items"); }
//- tests/test_items.py
from fastapi.testclient import TestClient
from app.main import app
def test_listing():
    TestClient(app).get("/items")
`;

test("a rename is shown as a diff, takes in a leftover, and is applied and undone", BROWSER, async (t) => {
  const root = shop('//- shop/hooks.py\n# tax_for is slow\ndef find(module):\n    return getattr(module, "tax_for")\n');
  const before = ["shop/tax.py", "shop/hooks.py"].map((path) => text(root, path));
  const page = await view(t, root);
  await go(page, "Plan");
  await type(page, "What is to change?", "rename `tax_for` to `levy`");
  const [diff, leftover] = [page.getByLabel("Diff"), (words) => page.locator(".leftover", { hasText: words })];
  await shows(diff.locator("[data-mark='+']"), "def levy(");
  await lacks(diff, "shop/hooks.py");
  await press(leftover("getattr"), "Accept");
  await press(leftover("is slow"), "Dismiss");
  await shows(diff.locator("[data-mark='+']"), 'getattr(module, "levy")');
  assert.equal(text(root, "shop/tax.py"), before[0]);

  await page.getByRole("button", { name: /^Apply/ }).click();
  await shows(page, /Changed \d+ lines/);
  await lacks(page.locator(".leftover"), "is slow");
  assert.equal(text(root, "shop/hooks.py"), before[1].replace('"tax_for"', '"levy"'));
  assert.match(text(root, "shop/tax.py"), /def levy\(/);
  await go(page, "Graph");
  await page.goBack();
  await press(page, "Undo");
  await press(page, "Take it back");
  await shows(page, /This changes \d+ lines/);
  assert.deepEqual(["shop/tax.py", "shop/hooks.py"].map((path) => text(root, path)), before);
});

test("only the diff that was shown is written", BROWSER, async (t) => {
  const root = shop();
  const page = await view(t, root);
  await visit(page, "plan", { task: "rename `tax_for` to `levy`" });
  await shows(page.getByLabel("Diff"), "def levy(");
  await intercept(page, "change", (route) => {
    if (route.request().postDataJSON().seen) edit(root, "shop/cart.py", /$/, '\ntax_for(1, "de")\n');
    return route.fallback();
  });
  await page.getByRole("button", { name: /^Apply/ }).click();
  await shows(page, "the code has changed since this diff was shown");
  assert.match(text(root, "shop/tax.py"), /def tax_for/);
});

test("every candidate of an unclear task can be clicked", BROWSER, async (t) => {
  const page = await view(t, scratch(Array.from({ length: 30 }, (_, at) => `//- p${at}.py\ndef provision(): pass\n`).join("")));
  await visit(page, "plan", { task: "rename provision to set_up" });
  await shows(page, "12 of 30");
  await press(page, "Show all");
  await page.getByRole("link", { name: "p9.py#provision" }).click();
  await shows(page.getByLabel("Diff"), "p9.py");
  assert.equal(await page.getByLabel("What is to change?").inputValue(), "rename `p9.py#provision` to set_up");
});

test("a route opens to its flow, and unused code to its removal", BROWSER, async (t) => {
  const page = await view(t, scratch(APPLICATION));
  await visit(page, "graph", { node: "web/" });
  await shows(region(page, "Relies on"), "app/");
  await go(page, "Routes");
  await page.getByLabel("Filter routes").fill("get");
  await lacks(page, "/login");
  await page.getByRole("link", { name: "GET /items" }).click();
  await page.reload();
  const stages = [[/^Called from/, "loadItems"], ["Handler", "list_items"], ["Calls", "all_items"], ["Tables", "Item"], ["Templates", "items.html"], ["Tests", "test_listing"]];
  for (const [stage, name] of stages) await region(page, stage).getByRole("link", { name, exact: true }).waitFor();

  await go(page, "Unused");
  await page.locator("li", { hasText: "_never_called" }).getByText("Plan its removal").click();
  await shows(page.getByLabel("Diff").locator("[data-mark='-']"), "def _never_called");
});
