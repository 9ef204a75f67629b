//! The languages whose grammars a build can leave out, SQL, and types that comments give. See [`check_calls`].

use crate::support::{Project, assert_has, assert_lacks, check_calls};

#[track_caller]
fn assert_renames(project: &Project, task: &str, path: &str, written: &str) {
    project.text(&["apply", task]);
    assert_has(&project.read(path), written);
}

#[cfg(feature = "dart")]
#[test]
fn dart() {
    let project = check_calls(
        "
        //- pubspec.yaml
        name: shop
        //- lib/shop.dart
        export 'src/cart.dart';
        //- lib/src/cart.dart
        import 'tax.dart' show rate;
        part 'line.dart';
        class Cart {
          Cart.empty();
          final List<Line> lines = [];
          int total() => rate();  @@ lib/src/tax.dart#rate
        }
        extension Sums on Cart { Cart cleared() => this; }
        //- lib/src/line.dart
        part of 'cart.dart';
        class Line { int price() => rate(); }  @@ lib/src/tax.dart#rate
        //- lib/src/tax.dart
        int rate() => 1;
        //- lib/decoy.dart
        class Cart { int total() => 0; }
        //- bin/main.dart
        import 'package:flutter/material.dart';
        import 'package:shop/shop.dart';
        class Page extends StatefulWidget { final Cart cart; Page(this.cart); }
        class _Page extends State<Page> {
          void run(Object any, dynamic other) {
            Cart.empty()..total();  @@ lib/src/cart.dart#Cart.empty lib/src/cart.dart#Cart.total
            widget.cart.cleared().lines.forEach((line) => line.price());  @@ lib/src/cart.dart#Cart.cleared lib/src/line.dart#Line.price
            if (any is Cart) any.total();  @@ lib/src/cart.dart#Cart.total
            other.total();
          }
        }",
    );
    assert_renames(&project, "rename rate to vat", "lib/src/cart.dart", "show vat;");
    project.write("lib/tile.dart", "class Tile { final int size; Tile({this.size = 0}); }\nvar tile = Tile(size: 1);\nclass Big extends Widget {\n@override\nvoid build() {} }");
    assert_renames(&project, "rename Tile.size to width", "lib/tile.dart", "Tile(width: 1)");
    assert_has(
        &project.run(&["apply", "rename Big.build to make"]).stdout,
        "from outside the project",
    );
}

#[cfg(feature = "scala")]
#[test]
fn scala() {
    let project = check_calls(
        "
        //- Cart.scala
        package shop
        case class Line(price: Int) { def taxed(): Int = price }
        class Cart(val lines: List[Line]) { def add(line: Line)(count: Int): Cart = this }
        object Cart { def apply(): Cart = new Cart(Nil) }  @@ Cart
        extension (cart: Cart) def clear(): Cart = cart
        //- Till.java
        package shop;
        public class Till { public static void open() {} }
        //- Main.scala
        package app
        import shop.{Cart, Line => Item, _}
        object Main:
          def run(any: Any, open: () => Unit): Unit =
            val cart = Cart().add(Item(1))(2)  @@ Cart.scala#Cart.apply Cart.scala#Cart.add Cart.scala#Line
            cart.clear().lines.map(_.taxed())  @@ Cart.scala#Cart.clear Cart.scala#Line.taxed
            Till.open()  @@ Till.java#Till.open
            open()
            any match
              case line: Item => line.taxed()  @@ Cart.scala#Line.taxed
              case other => other.taxed()",
    );
    assert_renames(&project, "rename Till to Desk", "Main.scala", "Desk.open()");
}

#[cfg(feature = "lua")]
#[test]
fn lua() {
    let project = check_calls(
        r#"
        //- lua/shop/cart.lua
        ---@class Cart
        local Cart = {}
        Cart.__index = Cart
        function Cart.new() return setmetatable({}, Cart) end
        function Cart:total() return self:round() end  @@ Cart.round
        function Cart:round() end
        return Cart
        //- lua/shop/init.lua
        local type = type
        local function hidden(any) return type(any) end
        function shout() end
        return { open = function() end }
        //- main.lua
        local Cart, shop = require("shop.cart"), require "shop"
        ---@param carts Cart[]
        local function run(carts, other)
          Cart.new():total()  @@ lua/shop/cart.lua#Cart.new lua/shop/cart.lua#Cart.total
          for _, cart in ipairs(carts) do cart:round() end  @@ lua/shop/cart.lua#Cart.round
          shop.open() shout()  @@ lua/shop/init.lua#open lua/shop/init.lua#shout
          hidden() other:total()
          local later
          function later() shout() end  @@ lua/shop/init.lua#shout
        end"#,
    );
    assert_renames(&project, "rename round to trim", "main.lua", "cart:trim()");
}

#[cfg(feature = "zig")]
#[test]
fn zig() {
    let project = check_calls(
        r#"
        //- build.zig
        pub fn build(b: *std.Build) void {
            _ = b.addModule("shop", .{ .root_source_file = b.path("src/shop.zig") });
        }
        //- src/shop.zig
        pub const Cart = @import("Cart.zig");
        pub fn Box(comptime T: type) type {
            return struct {
                value: ?T,
                pub fn get(self: @This()) ?T { return self.value; }
            };
        }
        //- src/Cart.zig
        const Self = @This();
        count: u8,
        pub fn init() Self { return .{ .count = 0 }; }
        pub fn total(self: *const Self) u8 { return self.count; }
        //- app/main.zig
        const shop = @import("shop");
        fn run(box: shop.Box(shop.Cart), other: anytype) void {  @@ src/shop.zig#Box
            const cart: shop.Cart = .init();  @@ src/Cart.zig#init
            _ = cart.total();  @@ src/Cart.zig#total
            if (box.get()) |held| _ = held.total();  @@ src/shop.zig#Box.get src/Cart.zig#total
            _ = other.total();
        }"#,
    );
    assert_renames(&project, "rename src/Cart.zig#init to make", "app/main.zig", "= .make()");
}

#[cfg(feature = "elixir")]
#[test]
fn elixir() {
    let project = check_calls(
        r#"
        //- lib/cart.ex
        defmodule Shop.Cart do
          @doc "Adds up the lines."
          def total(cart, tax \\ 0)
          def total([], _), do: 0
          def total([line | rest], tax), do: line + total(rest, tax)  @@ Shop.Cart.total
          def clear(cart), do: cart
          defmacro __using__(_) do
            quote do
              unquote(helpers())  @@ Shop.Cart.helpers
            end
          end
          defp helpers, do: quote(do: import(Shop.Cart))
        end
        //- lib/page.ex
        defmodule ShopWeb.Page do
          use Shop.Cart
          alias Shop.{Cart}
          def show(conn, _) do
            conn |> Cart.clear() |> total()  @@ lib/cart.ex#Shop.Cart.clear lib/cart.ex#Shop.Cart.total
            Cart.clear(conn, 2)
            Enum.total(conn.clear)
          end
        end
        //- lib/till.ex
        defmodule Shop.Till do
          import Shop.Cart, except: [clear: 1]
          def ring(cart), do: clear(total(cart))  @@ lib/cart.ex#Shop.Cart.total
        end
        //- lib/router.ex
        defmodule ShopWeb.Router do
          scope "/", ShopWeb do
            get "/", Page, :show
          end
        end"#,
    );
    assert_has(&project.text(&["graph", "callers", "Page.show"]), "lib/router.ex");
    assert_renames(&project, "rename total to sum", "lib/cart.ex", "def sum([], _)");
    assert_renames(&project, "rename ShopWeb.Page to Leaf", "lib/router.ex", "Leaf, :show");
    project.write("lib/live.ex", "defmodule Live do\n  use Phoenix.LiveView\n  def mount(cart), do: cart.owner.clear(cart)\nend");
    assert_has(&project.text(&["graph", "callers", "Shop.Cart.clear"]), "lib/live.ex");
    assert_lacks(&project.text(&["apply", "rename Live.mount to start"]), "No leftovers");
}

#[cfg(feature = "objective-c")]
#[test]
fn objective_c() {
    let project = check_calls(
        r#"
        //- Cart.h
        NS_ASSUME_NONNULL_BEGIN
        typedef NS_ENUM(NSInteger, Size) { Small };
        @protocol Till
        - (void)ring;
        @end
        @interface Cart : NSObject
        @property (nonatomic) id<Till> till;
        + (instancetype)shared;
        - (void)add:(int)price NS_SWIFT_NAME(add(_:));
        - (void)add:(int)price times:(int)count;
        @end
        //- Cart.m
        #import "Cart.h"
        @implementation Cart
        + (instancetype)shared { return [[self alloc] init]; }
        - (void)add:(int)price { [_till ring]; }  @@ Cart.h#Till.ring
        - (void)add:(int)price times:(int)count {}
        @end
        //- main.m
        #import "Cart.h"
        void run(id other) {
            [[Cart shared] add:1 times:2];  @@ Cart.m#Cart.shared Cart.m#Cart.add
            [Cart.shared.till ring];  @@ Cart.h#Till.ring
            [other ring];
        }
        //- plot.m
        function y = plot(x)
        end"#,
    );
    assert_has(&project.text(&["graph", "callers", "Cart.m:5"]), "main.m");
    assert_lacks(&project.text(&["graph", "callers", "Cart.m:4"]), "main.m");
    assert_lacks(&project.text(&["graph", "inspect"]), "plot.m");
}

#[cfg(feature = "terraform")]
#[test]
fn terraform() {
    let project = Project::new(
        r#"
        //- main.tf
        variable "region" {}
        locals { name = "shop-${var.region}" }
        module "net" {
          source = "./net"
          region = var.region
        }
        resource "aws_instance" "web" {
          subnet = module.net.subnet
          password = "opensesame7"
          tags = { Name = local.name }
          public = true && !local.name
        }
        //- net/main.tf
        variable "region" {}
        resource "aws_subnet" "main" { zone = var.region }
        output "subnet" { value = aws_subnet.main[0].id }"#,
    );
    let users = |target| project.text(&["graph", "references", target]);
    assert_has(&users("net/main.tf#var.region"), "region = var.region");
    assert_lacks(&users("main.tf#var.region"), "zone");
    assert_has(&project.text(&["graph", "impact", "aws_subnet.main"]), "aws_instance.web");
    assert_has(&users("local.name"), "): 2");
    assert_lacks(&project.text(&["grep", "password"]), "opensesame7");
}

#[test]
fn sql() {
    let project = check_calls(
        r#"
        //- east/schema.sql
        CREATE TABLE IF NOT EXISTS public."Orders" (
          id int PRIMARY KEY,
          total numeric(8, 2), -- FROM nowhere
          CONSTRAINT positive CHECK (total > 0)
        );
        CREATE FUNCTION taxed(n numeric) RETURNS numeric AS $$
        BEGIN RETURN n; END;
        $$ LANGUAGE plpgsql;
        //- east/report.sql
        CREATE VIEW big AS SELECT taxed(o.total) FROM orders o WHERE 'taxed(1)' > '';  @@ east/schema.sql#taxed
        WITH orders AS (SELECT 1) SELECT * FROM orders;
        //- west/schema.sql
        CREATE TABLE orders (total int);"#,
    );
    let users = |target| project.text(&["graph", "references", target]);
    assert_has(&users("east/schema.sql#Orders.total"), "CREATE VIEW big");
    assert_lacks(&users("east/schema.sql#Orders"), "WITH");
    assert_has(&users("west/schema.sql#orders"), "(1-1): 0\n");
    assert_lacks(&project.text(&["graph", "outline", "east/schema.sql"]), "positive");
}

#[test]
fn comments_give_types_to_javascript_and_php() {
    check_calls(
        r#"
        //- cart.js
        export class Cart { total() {} }
        //- use.js
        /** @typedef {import('./cart.js').Cart} Cart */
        /**
         * @param {Cart[]} carts
         * @param {?Cart} [last]
         * @returns {Promise<Cart>}
         */
        async function pick(carts, last, other) {
          carts[0].total();  @@ cart.js#Cart.total
          last.total();  @@ cart.js#Cart.total
          (await pick()).total();  @@ pick cart.js#Cart.total
          /** @type {Cart} */
          const found = other.find();
          found.total();  @@ cart.js#Cart.total
          other.total();
        }
        function next(last) { last.total(); }
        //- shop.php
        <?php
        class Line { function price() {} }
        class Order {
            /** @var Line[] */
            private array $lines;
            /**
             * @param Line|null $extra
             * @return $this
             */
            function sum($extra, $other) {
                foreach ($this->lines as $at => $line) { $line->price(); }  @@ Line::price
                $extra->PRICE();  @@ Line::price
                $this->sum()->sum();  @@ Order::sum
                $other->price();
            }
        }"#,
    );
}

#[test]
fn dynamic_imports_guards_super_and_payloads() {
    check_calls(
        "
        //- paint.ts
        export function tint() {}
        export class Brush { dip() {} }
        export function isBrush(any: unknown): any is Brush { return true; }
        //- use.ts
        import { isBrush } from './paint';
        async function run(any: unknown) {
          import('./paint').then((module) => module.tint());  @@ paint.ts#tint
          const [{ tint }] = await Promise.all([import('./paint')]);
          tint();  @@ paint.ts#tint
          if (isBrush(any)) any.dip();  @@ paint.ts#isBrush paint.ts#Brush.dip
          any.dip();
        }
        //- shape.rb
        class Shape; def area; end; end
        class Square < Shape
          def area; super; end  @@ Shape.area
        end
        //- Hub.swift
        class Hub { func ping() {} }
        enum Event { case up(Int, hub: Hub) }
        struct Panel {
            @Environment(Hub.self) var shared
            func on(event: Event) {
                shared.ping()  @@ Hub.ping
                switch event { case .up(_, let hub): hub.ping() }  @@ Hub.ping
            }
        }",
    );
}

#[test]
fn a_script_is_known_by_its_first_line() {
    let project = check_calls(
        "
        //- ship.py
        def launch(): pass
        //- bin/release
        #!/usr/bin/env -S python3.12 -u
        from ship import launch
        launch()  @@ ship.py#launch
        //- NOTES
        launch()",
    );
    assert_renames(&project, "rename launch to lift", "bin/release", "import lift\nlift()");
}

#[test]
fn a_go_struct_may_embed_a_pointer_to_itself() {
    let project = Project::new("//- s.go\npackage s\ntype A struct{ *B }\ntype B struct{ *A }");
    assert_lacks(&project.text(&["graph", "inspect"]), "inherits from itself");
}

#[test]
fn a_php_method_that_is_called_in_another_case_is_used() {
    let project = check_calls(
        "
        //- cart.php
        <?php
        class Cart {
            public function total() { return $this->addUP(); }  @@ Cart::addUp
            private function addUp() {}
            private function spare() {}
        }",
    );
    let unused = project.text(&["graph", "unused"]);
    assert_has(&unused, "spare");
    assert_lacks(&unused, "addUp");
}
