//! What resolves in the other languages. See [`check_calls`].

use crate::support::{assert_has, assert_lacks, check_calls};

#[test]
fn go() {
    let project = check_calls(
        r#"
        //- go.mod
        module example.com/shop
        //- store/open.go
        package store
        type Closer interface{ Close() error }
        type conn struct{}
        type DB struct{ conn; Children []*DB }
        func Open() (*DB, error) { return helper(), nil }  @@ store/more.go#helper
        //- store/more.go
        package store
        func helper() *DB { return nil }
        func (c *conn) Close() error { return nil }
        type File struct{}
        func (File) Close(force bool) error { return nil }
        //- decoy/store/open.go
        package store
        func Open() {}
        //- main.go
        package main
        import ("os"; "example.com/shop/store")
        func Map[T any](value T) {}
        func main() {
            db, _ := store.Open()  @@ store/open.go#Open
            for _, child := range db.Children { child.Close() }  @@ store/more.go#conn.Close
            Map[int](1)  @@ Map
            file, _ := os.Open("x")
            file.Close()
        }"#,
    );
    let implementations = project.text(&["graph", "implementations", "Closer"]);
    assert_has(&implementations, "#conn");
    assert_lacks(&implementations, "#File");
}

#[test]
fn c() {
    let project = check_calls(
        r#"
        //- include/list.h
        #define EMPTY(l) (!(l))
        typedef struct list { void (*release)(void *); } list_t;
        int list_size(list_t *list);
        //- src/list.c
        #include "list.h"
        static int count(void) { return 0; }
        int list_size(list_t *list) { return count(); }  @@ count
        //- src/main.c
        #include <stdio.h>
        #include "list.h"
        int main(list_t *list) {
            list_size(list);  @@ src/list.c#list_size
            list->release(0);  @@ include/list.h#list::release
            count(); printf("");
            return EMPTY(list);  @@ include/list.h#EMPTY
        }
        #define printf(text) 0
        //- tools/other.c
        int main(void) { return list_size(0); }"#,
    );
    assert_has(
        &project.text(&["graph", "callers", "list_size"]),
        "src/list.c#list_size (3-3): 1, and 1 possible",
    );
}

#[test]
fn cpp() {
    check_calls(
        r#"
        //- cart.hpp
        namespace shop {
        struct Item { int price() const { return 1; } };
        class SHOP_API Cart {
          public:
            Cart();
            void add(Item item);
            void add(int id, int count = 1);
            std::vector<Item> items GUARDED_BY(lock);
        };
        }
        //- cart.cpp
        #include "cart.hpp"
        namespace shop {
        void Cart::add(Item item) { add(item.price()); }  @@ shop::Cart::add cart.hpp#shop::Item::price
        void Cart::add(int id, int count) {
            for (auto &item : items) item.price();  @@ cart.hpp#shop::Item::price
        }
        }
        //- main.cpp
        #include "cart.hpp"
        using namespace shop;
        int main(std::unique_ptr<shop::Cart> cart) {
            auto made = new Cart();  @@ cart.hpp#shop::Cart
            cart->add(1);  @@ cart.cpp#shop::Cart::add
            cart.add(1);
        }"#,
    );
}

#[test]
fn java() {
    let project = check_calls(
        r#"
        //- shop/Cart.java
        package shop;
        import java.util.List;
        public class Cart extends Base {
            List<Item> items;
            public static Cart empty() { return new Cart(); }  @@ Cart
            void add(Item item) { log(); }  @@ shop/Base.java#Base.log
            void add(String name) { items.forEach(item -> item.price()); }  @@ shop/Base.java#Item.price
        }
        //- shop/Base.java
        package shop;
        class Base { void log() {} }
        record Item(int price) {}
        //- app/Main.java
        package app;
        import static shop.Cart.empty;
        class Main {
            void main(java.util.List<String> names) {
                var empty = empty();  @@ shop/Cart.java#Cart.empty
                empty.add("tea");  @@ shop/Cart.java#Cart.add
                if (names instanceof shop.Cart names) {}
                names.add("tea");
            }
        }"#,
    );
    assert_has(&project.text(&["graph", "callees", "Main.main"]), "void add(String name)");
}

#[test]
fn kotlin() {
    check_calls(
        "
        //- Cart.kt
        package shop
        class Cart(val items: List<Item>) {
            fun total(): Int {
                items.forEach { it.price() }  @@ Item.java#Item.price
                return 0
            }
            companion object {
                fun empty() = Cart(listOf())  @@ Cart
            }
        }
        fun Cart.doubled() = total() * 2  @@ Cart.total
        //- Item.java
        package shop;
        class Item { int price() { return 1; } }
        //- Main.kt
        package app
        import shop.Cart as Basket
        fun main() {
            val cart = Basket.empty()  @@ Cart.kt#Cart.empty
            cart?.doubled()  @@ Cart.kt#Cart.doubled
            cart.let { it.total() }  @@ Cart.kt#Cart.total
            with(cart) { total() }  @@ Cart.kt#Cart.total
        }
        fun total() {
        }",
    );
}

#[test]
fn csharp() {
    check_calls(
        "
        //- Cart.cs
        namespace Shop.Core;
        public partial class Cart {
            public List<Item> Items { get; }
            public async Task<Item> First() { Log(); }  @@ Cart.Logging.cs#Cart.Log
        }
        public class Item { public int Price() => 1; }
        public static class More { public static void Wrap(this Item item) {} }
        //- Cart.Logging.cs
        namespace Shop.Core { partial class Cart { void Log() {} } }
        //- Usings.cs
        global using Shop.Core;
        //- Main.cs
        class Program {
            public Cart Cart { get; }
            async void Main() {
                var cart = new Cart();  @@ Cart.cs#Cart
                foreach (var item in cart.Items) item?.Price();  @@ Cart.cs#Item.Price
                (await cart.First()).Wrap();  @@ Cart.cs#Cart.First Cart.cs#More.Wrap
            }
        }",
    );
}

#[test]
fn swift() {
    check_calls(
        "
        //- Sources/Shop/Cart.swift
        protocol Priced { func price() -> Int }
        struct Cart {
            var items: [Priced] = []
            func total() {
                items.map { $0.price() }  @@ Priced.price
                log()  @@ Sources/Shop/Log.swift#Cart.log
            }
        }
        //- Sources/Shop/Log.swift
        extension Cart { func log() {} }
        func load(id: Int) {}
        func loads() {
            load(id: 1)  @@ load
            load(index: 1)
        }
        //- Sources/App/main.swift
        import Shop
        func main(maybe: Cart?) {
            let cart = Cart()  @@ Sources/Shop/Cart.swift#Cart
            guard let other = maybe else { return }
            other.total()  @@ Sources/Shop/Cart.swift#Cart.total
        }
        //- Sources/Other/main.swift
        func main() { Cart() }",
    );
}

#[test]
fn swift_follows_expected_types() {
    check_calls(
        r#"
        //- Cart.swift
        struct Line { let price: Int; func taxed() {} }
        extension Line {
            init(cents: Int) { self.init(price: cents) }  @@ Line
            static func free() -> Line { .init(cents: 0) }  @@ Line.init
        }
        enum Entry { case line(Line), note }
        struct Empty: Error {}
        extension Sequence { func uniqued() {} }
        func check(entry: Entry) throws {
            guard case .line(let line) = entry else { throw Empty() }  @@ Empty
            line.taxed()  @@ Line.taxed
            "ab".uniqued()  @@ Sequence.uniqued
        }"#,
    );
}

#[test]
fn ruby() {
    let project = check_calls(
        "
        //- lib/shop/cart.rb
        module Shop
          module Logging
            def log; end
          end
          class Cart
            include Logging
            def self.empty = new
            def initialize
              @tax = Tax.new  @@ lib/shop/tax.rb#Shop.Tax
            end
            def total(rate)
              log  @@ Shop.Logging.log
              @tax.apply(rate)  @@ lib/shop/tax.rb#Shop.Tax.apply
            end
            def rate; end
            def rate=(other)
              other.instance_eval { log }
              self.rate = 1  @@ Shop.Cart.rate=
            end
          end
        end
        //- lib/shop/tax.rb
        class Shop::Tax
          def apply(rate); end
        end
        //- main.rb
        require 'shop/cart'
        cart = Shop::Cart.empty  @@ lib/shop/cart.rb#Shop.Cart.empty
        cart.total(1)  @@ lib/shop/cart.rb#Shop.Cart.total
        Shop::Cart.total(1)",
    );
    assert_has(&project.text(&["graph", "importers", "lib/shop/cart.rb"]), "require 'shop/cart'");
}

#[test]
fn php() {
    check_calls(
        r"
        //- src/Cart.php
        <?php
        namespace Shop;
        use Shop\Rules\Tax as Levy;
        trait Logs { function log() {} }
        class Cart {
            use Logs;
            function __construct(private Levy $tax) {}
            static function make(): static {}
            function total($other) {
                $this->tax->apply();  @@ src/Tax.php#Tax::apply
                $this->log();  @@ Logs::log
                $other->log();
            }
        }
        //- src/Tax.php
        <?php
        namespace Shop\Rules;
        class Tax { function apply() {} }
        //- index.php
        <?php
        $cart = \Shop\Cart::make();  @@ src/Cart.php#Cart::make
        $cart->total(new Tax());  @@ src/Cart.php#Cart::total",
    );
}

#[test]
fn bash() {
    check_calls(
        r#"
        //- scripts/lib/log.sh
        log() { echo "$1"; }
        //- scripts/lib/push.sh
        push() { log pushing; }  @@ scripts/lib/log.sh#log
        //- scripts/deploy.sh
        source "$(dirname "$0")/lib/log.sh"
        source "$(dirname "$0")/lib/push.sh"
        deploy() {
          message=$(log start)  @@ scripts/lib/log.sh#log
        }
        deploy  @@ deploy
        //- other.sh
        log start"#,
    );
}

#[test]
fn vue_and_svelte_scripts() {
    check_calls(
        r#"
        //- price.ts
        export function format(n: number) {}
        //- Cart.vue
        <template>
          <p>format(1)</p>
        </template>
        <script setup lang="ts" generic="T extends Array<number>">
        import { format } from './price';
        const label = (n: number) => format(n);  @@ price.ts#format
        </script>
        //- Cart.svelte
        <script module>
          import { format } from './price';
        </script>
        <p>é</p>
        <script>
          format(2);  @@ price.ts#format
        </script>"#,
    );
}
