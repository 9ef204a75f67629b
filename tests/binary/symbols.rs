//! Each symbol's kind, qualified name, span, signature and doc comment.

use expect_test::{Expect, expect};

use crate::support::{Project, list, string};

fn check(fixture: &str, expected: Expect) {
    let graph = Project::new(fixture).json(&["graph", "export"]);
    let symbols =
        list(&graph["nodes"]).iter().filter(|node| node.get("signature").is_some()).map(|node| {
            let [kind, name, signature, doc] =
                ["kind", "name", "signature", "doc"].map(|field| string(&node[field]));
            format!("{}-{} {kind} {name} | {signature} | {doc}", node["startLine"], node["endLine"])
                .trim_end_matches([' ', '|'])
                .to_owned()
                + "\n"
        });
    expected.assert_eq(&symbols.collect::<String>());
}

#[test]
fn python() {
    check(
        r#"
        //- a.py
        # The most items.
        LIMIT = 3
        class Cart(Base):
            """What is bought."""
            def __init__(self):
                self.items = []
            @property
            def size(self) -> int: ...
            @overload
            def add(self, item: int): ...
            def add(
                self,
                item,
            ):
                """Adds one."""
                def check(): ..."#,
        expect![[r#"
            2-2 constant LIMIT | LIMIT = 3 | The most items.
            3-16 class Cart | class Cart(Base) | What is bought.
            5-6 method Cart.__init__ | def __init__(self)
            6-6 field Cart.items | self.items = []
            7-8 property Cart.size | def size(self) -> int
            9-16 method Cart.add | def add(self, item) | Adds one.
            16-16 function Cart.add.check | def check()
        "#]],
    );
}

#[test]
fn typescript_and_javascript() {
    check(
        "
        //- a.mts
        /** Something to buy. */
        export interface Item { price: number }
        export enum Size { Small }
        export type Id = string;
        export class Cart<T> {
          constructor(private owner: Id) {}
          /** Adds one. */
          @logged
          add(item: T): void {}
          clear = () => {};
        }
        export const total = async (cart: Cart<Item>) => 0;
        //- b.cjs
        (function () {
          function hidden() {}
        })();
        Cart.prototype.size = function () {};
        exports.load = function (path) {};",
        expect![[r#"
            1-2 interface Item | interface Item | Something to buy.
            2-2 field Item.price | price: number
            3-3 enum Size | enum Size
            3-3 variant Size.Small | Small
            4-4 typeAlias Id | type Id = string
            5-11 class Cart | class Cart<T>
            6-6 field Cart.owner | private owner: Id
            6-6 method Cart.constructor | constructor(private owner: Id)
            7-9 method Cart.add | add(item: T): void | Adds one.
            10-10 method Cart.clear | clear = () =>
            12-12 function total | const total = async (cart: Cart<Item>) =>
            2-2 function hidden | function hidden()
            4-4 method Cart.size | Cart.prototype.size = function ()
            5-5 function load | exports.load = function (path)
        "#]],
    );
}

#[test]
fn rust() {
    check(
        "
        //- a.rs
        //! Carts.
        /// What is bought.
        #[derive(Debug)]
        pub struct Cart { items: u32 }
        enum Size { Small(u8) }
        trait Priced { fn total(&self) -> u32; }
        impl Priced for Cart {
            /// With tax.
            fn total(&self) -> u32 { 0 }
        }
        mod inner { const LIMIT: u32 = 3; }
        macro_rules! twice { () => {} }",
        expect![[r#"
            2-4 struct Cart | pub struct Cart | What is bought.
            4-4 field Cart::items | items: u32
            5-5 enum Size | enum Size
            5-5 variant Size::Small | Small
            6-6 trait Priced | trait Priced
            6-6 method Priced::total | fn total(&self) -> u32
            8-9 method Cart::total | fn total(&self) -> u32 | With tax.
            11-11 module inner | mod inner
            11-11 constant inner::LIMIT | const LIMIT: u32 = 3
            12-12 macro twice | macro_rules! twice { () => {} }
        "#]],
    );
}

#[test]
fn go() {
    check(
        "
        //- a.go
        package shop
        // Cart is what is bought.
        type Cart struct {
        \titems int
        }
        type Priced interface{ Total() int }
        const Limit = 3
        // Total includes tax.
        func (c *Cart) Total() int { return 0 }",
        expect![[r#"
            2-5 struct Cart | Cart struct | Cart is what is bought.
            4-4 field Cart.items | items int
            6-6 interface Priced | Priced interface{ Total() int }
            6-6 method Priced.Total | Total() int
            7-7 constant Limit | Limit = 3
            8-9 method Cart.Total | func (c *Cart) Total() int | Total includes tax.
        "#]],
    );
}

#[test]
fn c_and_cpp() {
    check(
        "
        //- a.c
        #define TWICE(x) (2 * (x))
        typedef struct { int size; } cart_t;
        /* Frees it. */
        static char *release(cart_t *cart) { return 0; }
        //- b.cpp
        namespace shop {
        // What is bought.
        template <typename T>
        class Cart { int total() const; };
        }
        int shop::Cart::total() const { return 0; }",
        expect![[r#"
            1-1 macro TWICE | #define TWICE(x)
            2-2 struct cart_t | typedef struct { int size; } cart_t
            2-2 field cart_t::size | int size
            3-4 function release | static char *release(cart_t *cart) | Frees it.
            1-5 module shop | namespace shop
            2-4 class shop::Cart | class Cart | What is bought.
            4-4 method shop::Cart::total | int total() const
            6-6 method Cart::total | int shop::Cart::total() const
        "#]],
    );
}

#[test]
fn markdown() {
    check(
        "//- a.md\n---\ntitle: x\n---\n# Shop\ntext\n```\n# no heading\n```\nThe `cart`\n---\nmore",
        expect![[r#"
            4-8 section Shop | # Shop
            9-11 section Shop > The cart | ## The cart
        "#]],
    );
}
