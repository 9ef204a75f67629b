//! Each framework's routes have their whole paths, handlers and middleware.

use expect_test::{Expect, expect};

use crate::support::{Project, assert_has};

#[track_caller]
fn check(fixture: &str, expected: Expect) {
    expected.assert_eq(&Project::new(fixture).text(&["graph", "routes"]));
}

#[test]
fn fastapi_and_flask() {
    check(
        r#"
//- config.py
class Settings:
    API: str = "/api/v1"
settings = Settings()
//- main.py
from fastapi import FastAPI, Depends
from config import settings
import items
def signed_in(): pass
app = FastAPI()
app.include_router(items.router, prefix=settings.API, dependencies=[Depends(signed_in)])
app.include_router(load_plugin())
//- items.py
from fastapi import APIRouter as Router
router = Router(prefix="/items")
@router.get("/{id}")
def read(id): pass
@cache.get("/not/a/route")
def cached(): pass
//- blog/__init__.py
from flask import Blueprint
bp = Blueprint("blog", __name__, url_prefix="/own")
//- blog/views.py
from blog import bp
@bp.route("/posts/<int:id>", methods=["GET", "POST"])
def post(id): pass
//- site.py
from flask import Flask
def create():
    app = Flask(__name__)
    from blog import bp
    app.register_blueprint(bp, url_prefix="/blog")
    return app
//- tests/test_app.py
from fastapi import FastAPI
app = FastAPI()
@app.get("/only/in/a/test")
def fake(): pass
"#,
        expect![[r#"
            ## 4 routes
            Routes may be missing: main.py:7 (the router that it includes could not be followed).
            blog/views.py
             GET /blog/posts/{id} #post
             POST /blog/posts/{id} #post
            items.py
             GET /api/v1/items/{id} #read [after signed_in]
            site.py
             GET /static/{filename} (no handler in the project)
        "#]],
    );
}

#[test]
fn django_and_its_rest_framework() {
    check(
        r#"
//- site/settings.py
ROOT_URLCONF = "shop.root_urls"
//- shop/__init__.py
//- shop/root_urls.py
from django.urls import include, path
urlpatterns = [path("shop/", include("shop.urls"))]
//- shop/urls.py
from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter
from . import views
router = SimpleRouter()
router.register("carts", views.Carts)
urlpatterns = [path("<slug:name>/", views.Page.as_view()), path("api/", include(router.urls))]
urlpatterns += [re_path(r"^old/(?P<year>\d{4})$", views.old)]
//- shop/views.py
from django.views import View
from rest_framework import viewsets
from rest_framework.decorators import action
class Page(View): pass
def old(request, year): pass
class Carts(viewsets.ReadOnlyModelViewSet):
    def list(self, request): pass
    @action(detail=True, methods=["post"])
    def pay(self, request, pk): pass
"#,
        expect![[r#"
            ## 5 routes
            shop/views.py
             GET /shop/api/carts/ #Carts.list
             GET /shop/api/carts/{pk}/ #Carts
             POST /shop/api/carts/{pk}/pay/ #Carts.pay
             ANY /shop/old/{year} #old
             ANY /shop/{name}/ #Page
        "#]],
    );
}

#[test]
fn express_hono_and_fastify() {
    check(
        r#"
//- app.js
const express = require('express');
const app = express();
function auth() {}
app.get('/open', (req, res) => res.end());
app.use(auth);
for (const one of [{ path: '/users', route: require('./users') }]) app.use('/v1' + one.path, one.route);
require('./more')(app);
app.get('env');
new Map().get('/not/a/route', auth);
//- users.js
const router = require('express').Router();
function show() {}
router.route('/:id').get(show).delete(show);
module.exports = router;
//- more.js
module.exports = function (app) { app.post('/more', function handle() {}, (error, req, res, next) => {}); };
//- hono.ts
import { Hono } from 'hono';
const make = () => new Hono();
const books = make().get('/:id{[0-9]+}', (c) => c.text(''));
const pens = make().on(['PUT', 'PATCH'], '/', (c) => c.text(''));
export default new Hono().basePath('/h').route('/books', books).route('/pens', pens);
//- fast.ts
import Fastify from 'fastify';
async function plugin(app) { app.route({ method: 'POST', url: '/run', handler: run }); }
function run() {}
Fastify().register(plugin, { prefix: '/jobs' });
"#,
        expect![[r#"
            ## 8 routes
            app.js
             GET /open #L4-4
            fast.ts
             POST /jobs/run #run
            hono.ts
             GET /h/books/{id} #L3-3
             PATCH /h/pens #L4-4
             PUT /h/pens #L4-4
            more.js
             POST /more #default.handle [after auth]
            users.js
             DELETE /v1/users/{id} #show [after auth]
             GET /v1/users/{id} #show [after auth]
        "#]],
    );
}

#[test]
fn nestjs_and_nextjs() {
    check(
        r#"
//- api/package.json
{}
//- api/main.ts
import { NestFactory } from '@nestjs/core';
async function start() { const app = await NestFactory.create(Main); app.setGlobalPrefix('api', { exclude: ['cats'] }); }
//- api/cats.ts
import { Controller, Get, Post, UseGuards } from '@nestjs/common';
class Guard {}
@Controller('cats')
export class Cats {
  @Get(':id') one() {}
  @UseGuards(Guard)
  @Post()
  add() {}
}
//- web/package.json
{"dependencies": {"next": "15"}}
//- web/app/(shop)/cart/[id]/page.tsx
export default function Cart() {}
//- web/app/api/files/[...rest]/route.ts
export async function GET() {}
export const DELETE = () => {};
//- web/pages/api/old.ts
export default function old() {}
//- other/app/page.tsx
export default function NoNext() {}
"#,
        expect![[r#"
            ## 6 routes
            api/cats.ts
             GET /api/cats/{id} #Cats.one
             POST /cats #Cats.add [after Guard]
            web/app/(shop)/cart/[id]/page.tsx
             GET /cart/{id} #Cart
            web/app/api/files/[...rest]/route.ts
             DELETE /api/files/{rest} #DELETE
             GET /api/files/{rest} #GET
            web/pages/api/old.ts
             ANY /api/old #old
        "#]],
    );
}

#[test]
fn spring_jaxrs_and_aspnet() {
    check(
        r#"
//- spring/pom.xml
<project/>
//- spring/src/main/resources/application.properties
server.servlet.context-path=/shop
//- spring/src/main/java/Owners.java
import org.springframework.web.bind.annotation.*;
@RestController @RequestMapping(Owners.BASE)
class Owners {
  static final String BASE = "/owners";
  @GetMapping({"", "/all"}) void list() {}
  @RequestMapping(path = "/{id:\\d+}", method = RequestMethod.PUT) void edit() {}
}
//- spring/src/main/java/Dogs.java
import org.springframework.web.bind.annotation.*;
abstract class Base { @GetMapping("/{id}") void one() {} }
@RestController @RequestMapping("/dogs") class Dogs extends Base {}
//- spring/src/main/java/Pets.kt
import org.springframework.web.bind.annotation.*
@RestController
class Pets {
  @PostMapping("/pets")
  fun add() {}
}
//- rs/pom.xml
<project/>
//- rs/Vets.java
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
@Path("vets") class Vets { @GET @Path("{id}") void one() {} }
//- Program.cs
var app = WebApplication.CreateBuilder(args).Build();
app.MapGroup("/v1").MapTodos();
//- Todos.cs
static class Todos {
  public static void MapTodos(this IEndpointRouteBuilder app) { app.MapGet("/todos/{id:int}", One); }
  static void One() {}
}
[Route("api/[controller]")]
public class CarsController : ControllerBase {
  [HttpGet("{id}")] public void Get() {}
  [HttpPost("/park")] public void Park() {}
}
"#,
        expect![[r#"
            ## 9 routes
            Todos.cs
             GET /api/Cars/{id} #CarsController.Get
             POST /park #CarsController.Park
             GET /v1/todos/{id} #Todos.One
            rs/Vets.java
             GET /vets/{id} #Vets.one
            spring/src/main/java/Dogs.java
             GET /shop/dogs/{id} #Base.one
            spring/src/main/java/Owners.java
             GET /shop/owners #Owners.list
             GET /shop/owners/all #Owners.list
             PUT /shop/owners/{id} #Owners.edit
            spring/src/main/java/Pets.kt
             POST /shop/pets #Pets.add
        "#]],
    );
}

#[test]
fn rails_laravel_and_symfony() {
    check(
        r#"
//- config/routes.rb
Rails.application.routes.draw do
  root "posts#index"
  namespace :admin do
    resources :posts, only: %i[index update] do
      post :publish, on: :member
      resource :cover, only: :show
    end
  end
end
//- app/controllers/posts_controller.rb
class PostsController
  def index; end
end
//- app/controllers/admin/posts_controller.rb
class Admin::PostsController
  def index; end
  def publish; end
end
//- routes/api.php
<?php
use Illuminate\Support\Facades\Route;
Route::prefix('v2')->controller(Books::class)->group(function () {
    Route::get('/books/{id}', 'show')->name('book');
});
Route::apiResource('desks.pens', Books::class)->shallow()->only(['show']);
//- Books.php
<?php
use Symfony\Component\Routing\Attribute\Route;
#[Route('/s')]
class Books {
    #[Route('/{id<\d+>}', methods: ['GET'])]
    public function show() {}
}
"#,
        expect![[r#"
            ## 9 routes
            Books.php
             GET /api/pens/{pen} #Books::show
             GET /api/v2/books/{id} #Books::show
             GET /s/{id} #Books::show
            app/controllers/admin/posts_controller.rb
             GET /admin/posts #Admin.PostsController.index
             PATCH /admin/posts/{id} #Admin.PostsController
             PUT /admin/posts/{id} #Admin.PostsController
             POST /admin/posts/{id}/publish #Admin.PostsController.publish
            app/controllers/posts_controller.rb
             GET / #PostsController.index
            config/routes.rb
             GET /admin/posts/{post_id}/cover (no handler in the project)
        "#]],
    );
}

#[test]
fn go_and_rust() {
    check(
        r#"
//- go.mod
module shop
//- main.go
package main
import ("net/http"; "github.com/gin-gonic/gin"; "github.com/go-chi/chi/v5"; "github.com/labstack/echo/v4")
func auth() {}
func show() {}
func users(g *gin.RouterGroup) { g.GET("/:id", show) }
func admin() http.Handler { r := chi.NewRouter(); r.With(auth).Delete("/{id}", show); return r }
func main() {
	users(gin.Default().Group("/gin", auth))
	echo.New().Group("/echo").POST("/a", show, auth)
	r := chi.NewRouter()
	r.Route("/chi", func(r chi.Router) { r.Mount("/admin", admin()) })
	inner := http.NewServeMux()
	inner.HandleFunc("GET /files/{name...}", show)
	http.Handle("/std/", http.StripPrefix("/std", inner))
}
//- Cargo.toml
[package]
name = "shop"
//- src/main.rs
use actix_web::{App, post, web};
use axum::{Router, routing::get};
fn list() {}
fn add() {}
fn api() -> Router { Router::new().route("/pens", get(list).post(add)) }
#[post("/{id}")]
fn save() {}
fn main() {
    Router::new().nest("/axum", api());
    App::new().service(web::scope("/actix").service(save).route("/all", web::get().to(list)));
}
"#,
        expect![[r#"
            ## 8 routes
            main.go
             DELETE /chi/admin/{id} #show [after auth]
             POST /echo/a #show [after auth]
             GET /gin/{id} #show [after auth]
             GET /std/files/{name} #show
            src/main.rs
             GET /actix/all #list
             POST /actix/{id} #save
             GET /axum/pens #list
             POST /axum/pens #add
        "#]],
    );
}

#[test]
fn grpc_and_graphql() {
    let project = Project::new(
        r#"
//- shop.proto
package shop;
service Carts { rpc GetCart (Id) returns (Cart); }
//- server.py
import shop_pb2_grpc
class Carts(shop_pb2_grpc.CartsServicer):
    def GetCart(self, request, context): pass
//- client.go
package main
import pb "example.com/gen/grpc"
func ask() { pb.NewCartsClient(nil).GetCart(nil, nil) }
//- schema.graphql
type Query { books(first: Int): [Book!]! }
type Book { title: String }
//- resolvers.ts
export const resolvers = { Query: { books() {} } };
export function load() { return gql`query All { mine: books(first: 2) { title } }`; }
"#,
    );
    let routes = project.text(&["graph", "routes"]);
    let callers = ["GRPC /shop.Carts/GetCart", "QUERY /books"]
        .map(|route| project.text(&["graph", "callers", route]));
    expect![[r#"
        ## 2 routes
        resolvers.ts
         QUERY /books #resolvers.books
        server.py
         GRPC /shop.Carts/GetCart #Carts.GetCart
        ## callers of GRPC /shop.Carts/GetCart, handled by server.py#Carts.GetCart: 1
        client.go
         3 #ask: func ask() { pb.NewCartsClient(nil).GetCart(nil, nil) }
        ## callers of QUERY /books, handled by resolvers.ts#resolvers.books: 1
        resolvers.ts
         2 #load: export function load() { return gql`query All { mine: books(first: 2) { title } }`; }
    "#]].assert_eq(&[routes, callers.concat()].concat());
}

#[test]
fn a_project_with_no_route_says_what_is_not_seen() {
    let project = Project::shop();
    assert_has(&project.text(&["graph", "routes"]), "No known framework");
    assert_has(&project.text(&["graph", "callers", "GET /nothing"]), "was not found");
}

#[cfg(feature = "elixir")]
#[test]
fn phoenix() {
    check(
        r#"
//- lib/router.ex
defmodule Web.Router do
  use Web, :router
  scope "/admin", Web do
    get "/",
        PageController,
        :home
    resources "/posts", BlogPostController, only: [:index, :show] do
      post "/likes", PageController, :like
    end
  end
  live "/cart/:id", Web.CartLive, :show
end
//- lib/pages.ex
defmodule Web.PageController do
  def home(conn, _), do: conn
  def like(conn, _), do: conn
end
defmodule Web.BlogPostController do
  def show(conn, _), do: conn
end
defmodule Web.CartLive do
end"#,
        expect![[r#"
            ## 5 routes
            lib/pages.ex
             GET /admin #Web.PageController.home
             GET /admin/posts #Web.BlogPostController
             POST /admin/posts/{blog_post_id}/likes #Web.PageController.like
             GET /admin/posts/{id} #Web.BlogPostController.show
             GET /cart/{id} #Web.CartLive
        "#]],
    );
}

#[test]
fn a_route_attribute_of_the_project_is_a_gap() {
    check(
        r#"
//- Api.cs
using Microsoft.AspNetCore.Mvc;
public class ApiAttribute : Attribute, IRouteTemplateProvider {}
[Api]
public class BlockController : Controller {
    [HttpDelete("bulk")]
    public void Remove() {}
    public void List() {}
}"#,
        expect![[r#"
            ## 1 route
            `?` marks a path of which a part, or the prefix, is not known.
            Routes may be missing: Api.cs:3 (a route attribute of the project's own could not be followed).
            Api.cs
             DELETE /bulk ? #BlockController.Remove
        "#]],
    );
}

#[test]
fn a_subclass_of_a_router_is_a_router() {
    check(
        r#"
//- base.py
from fastapi import APIRouter, Depends
def signed_in(): pass
class Plain(APIRouter): pass
class Private(APIRouter):
    def __init__(self, prefix=""):
        super().__init__(prefix=prefix, dependencies=[Depends(signed_in)])
class Open(APIRouter):
    def __init__(self, **kwargs):
        super().__init__(dependencies=[Depends(signed_in)], **kwargs)
class Admin(Open):
    def __init__(self):
        super().__init__(prefix="/admin")
//- users.py
from base import Admin, Plain, Private
public = Plain(prefix="/public")
own = Private("/users")
admin = Admin()
@public.get("/about")
def about(): pass
@own.get("/me")
def me(): pass
@admin.post("/ban")
def ban(): pass
//- main.py
from fastapi import FastAPI
import users
app = FastAPI()
app.include_router(users.public)
app.include_router(users.own, prefix="/api")
app.include_router(users.admin)
"#,
        expect![[r#"
            ## 3 routes
            users.py
             POST /admin/ban #ban [after signed_in]
             GET /api/users/me #me [after signed_in]
             GET /public/about #about
        "#]],
    );
}

#[test]
fn a_kotlin_class_serves_an_rpc() {
    check(
        "
//- shop.proto
package shop;
service Carts { rpc GetCart (Id) returns (Cart); }
//- Server.kt
import io.grpc.stub.StreamObserver
import shop.CartsGrpc.CartsImplBase
class Server : CartsImplBase() {
  override fun getCart(id: Id, observer: StreamObserver<Cart>) {}
}
",
        expect![[r#"
            ## 1 route
            Server.kt
             GRPC /shop.Carts/GetCart #Server.getCart
        "#]],
    );
}

#[test]
fn a_path_that_is_handed_to_a_helper_is_a_possible_caller_and_a_flow_follows_the_action() {
    let project = Project::new(
        r#"
//- go.mod
module shop
//- main.go
package main
import "net/http"
func serve() {
    mux := http.NewServeMux()
    mux.HandleFunc("GET /login", showLogin)
    mux.HandleFunc("POST /login", checkLoginForm)
    http.ListenAndServe(":80", mux)
}
func showLogin(w http.ResponseWriter, r *http.Request) {}
func checkLoginForm(w http.ResponseWriter, r *http.Request) { verify() }
func verify() {}
//- client.go
package main
func signIn(c Client) { c.request.Post(ctx, "/login", nil) }
//- login.html
<form action="{{ routePath "/login" }}" method="post"></form>
"#,
    );
    expect![[r###"
        ## callers of POST /login, handled by main.go#checkLoginForm: 0, and 2 possible
        ### Possible: not proven, so check each
        client.go
         2 #signIn: func signIn(c Client) { c.request.Post(ctx, "/login", nil) }
        login.html
         1: <form action="{{ routePath "/login" }}" method="post"></form>
    "###]]
    .assert_eq(&project.text(&["graph", "callers", "POST /login"]));
    let pack = project.text(&["context", "preview", "what happens when a user logs in"]);
    assert_has(&pack, "main.go#checkLoginForm:10 → main.go#verify");
}
