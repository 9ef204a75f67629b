//! The MCP server. Async stops here: each call runs the service on a thread of its own.

mod call;
mod compat;
mod http;
mod job;
mod lifetime;
mod models;
mod pool;
mod project;
mod projects;
mod prompts;
mod queue;
mod runs;
mod stdio;
mod tools;
mod types;
mod workflows;

use std::path::PathBuf;
use std::sync::Arc;

use graphflow_error::Result;
use graphflow_host::Settings;
use graphflow_service::Workspace;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptMessage, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use call::Call;
use pool::WorkspacePool;
use projects::{Place, Projects};
use queue::Queue;
use types::Access;

const INSTRUCTIONS: &str = "GraphFlow knows this repository's code and is always up to date, edits included. \
Before grepping or opening files, call graphflow_preview_context with the task, a bug report or a name: it returns the \
source that matters. Before changing a function, call graphflow_navigate for its callers or its impact.";

fn instructions(access: Access) -> String {
    let run = "change across files, call graphflow_run: it hands you one step at a time, and checks each.";
    match access {
        Access::ReadOnly => INSTRUCTIONS.to_owned(),
        Access::Remote => format!("{INSTRUCTIONS} For a {run}"),
        Access::Full => format!(
            "{INSTRUCTIONS} To rename, move or change parameters, call graphflow_apply. For another {run}"
        ),
    }
}

const COMPAT_FAILURE: ErrorCode = ErrorCode(-32000);

#[derive(Clone)]
struct Server {
    projects: Arc<Projects>,
    dialect: Dialect,
    queue: Arc<Queue>,
}

#[derive(Clone, Copy)]
struct Dialect {
    all_tools: bool,
    /// Whether it speaks as GraphFlow 1.0 did.
    is_compat: bool,
    access: Access,
}

pub enum Served {
    Fixed(Workspace),
    /// The root that was named, or else the one that the client or the working directory gives.
    Wherever(Option<PathBuf>),
}

/// `announce` gets the address of an HTTP server.
pub fn serve(
    served: Served,
    settings: Settings,
    flags: &crate::args::Mcp,
    announce: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    if settings.config.is_some() {
        Workspace::new(PathBuf::new(), settings.clone()).config()?;
    }
    let access = match (flags.read_only, settings.is_remote) {
        (true, _) => Access::ReadOnly,
        (_, true) => Access::Remote,
        _ => Access::Full,
    };
    let max_bytes = (flags.max_memory as usize) << 20;
    let (root, pool) = match served {
        Served::Wherever(root) => (root, None),
        Served::Fixed(one) if one.repositories().is_empty() => (Some(one.root().to_owned()), None),
        Served::Fixed(all) => (None, Some(WorkspacePool::new(all, max_bytes))),
    };
    let server = Server {
        dialect: Dialect { all_tools: flags.all_tools, is_compat: settings.is_compat, access },
        projects: Arc::new(Projects::new(root, settings, pool, max_bytes)),
        queue: Arc::new(Queue::new(std::thread::available_parallelism()?.get())),
    };
    match &flags.http {
        Some(address) => http::serve(server, address, &flags.allow_host, announce),
        None => serve_stdio(server),
    }
}

fn serve_stdio(server: Server) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let (transport, stdin_closed) = stdio::Stdio::open();
        let serving = async {
            match server.serve(transport).await {
                Ok(running) => _ = running.waiting().await,
                Err(error) => tracing::warn!("the client left before it was served: {error}"),
            }
        };
        tokio::select! {
            () = serving => {}
            () = lifetime::client_gone(stdin_closed) => {}
        }
    });
    // Work in progress is a transaction that was not committed, and the lock dies with the process.
    runtime.shutdown_background();
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_prompts()
                .enable_tools()
                .enable_tool_list_changed()
                .build(),
        )
        .with_server_info(Implementation::new("graphflow", env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions(self.dialect.access))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.warm_up(context.peer);
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.projects.forget().await;
        self.warm_up(context.peer);
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The newest protocol has no handshake, so this is the first sign of a client.
        self.warm_up(context.peer);
        let list = if self.dialect.is_compat { compat::list } else { tools::list };
        let mut listed = list(self.dialect.all_tools);
        listed.retain(|tool| tools::access_for(&tool.name) <= self.dialect.access);
        if let Some(pool) = self.projects.pool() {
            let repo = json!({ "type": "string", "enum": pool.names(), "description": "Only this repository, with paths from its root. Default: all." });
            for properties in listed.iter_mut().filter_map(|tool| {
                Arc::make_mut(&mut tool.input_schema).get_mut("properties")?.as_object_mut()
            }) {
                properties.shift_remove("rootDir");
                properties.insert("repo".to_owned(), repo.clone());
            }
        }
        Ok(ListToolsResult::with_all_items(listed))
    }

    // Some clients ask though no resources are declared, and take an error for a failed connection.
    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::default())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::default())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let refused =
            |error: graphflow_error::Error| ErrorData::invalid_params(format!("{error:#}"), None);
        let (call, said) = prompts::parse(&request.name, &request.arguments.unwrap_or_default())
            .map_err(refused)?;
        let answer = self.answer(Ok(call), &context).await.map_err(refused)?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(
            Role::User,
            format!("{said}\n\n{answer}"),
        )])
        .into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let parse = if self.dialect.is_compat { Call::parse_compat } else { Call::parse };
        let Some(call) = parse(&request.name, &request.arguments.unwrap_or_default().into()) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool named {}", request.name),
                None,
            ));
        };
        let is_allowed = tools::access_for(&request.name) <= self.dialect.access;
        let call = if is_allowed {
            call
        } else {
            Err(graphflow_error::error!(
                "this server is read-only or remote, and does not offer {}",
                request.name
            ))
        };
        let result = match self.answer(call, &context).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) if self.dialect.is_compat => {
                return Err(ErrorData::new(COMPAT_FAILURE, format!("{error:#}"), None));
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

impl Server {
    async fn answer(
        &self,
        call: Result<Call>,
        context: &RequestContext<RoleServer>,
    ) -> Result<String> {
        let call = call?;
        let _place = self.queue.enter(call.bytes)?;
        let place = Place {
            root_dir: call.root_dir.as_deref(),
            repo: call.repo.as_deref(),
            run: call.run_id.as_deref(),
        };
        let project = self.projects.find(Some(&context.peer), place).await?;
        job::run(project, call, &self.queue, context).await
    }

    /// Finding the project starts indexing it in the background.
    fn warm_up(&self, client: rmcp::Peer<RoleServer>) {
        let projects = self.projects.clone();
        if projects.pool().is_some_and(|pool| pool.loaded_count() > 0) {
            return;
        }
        tokio::spawn(async move {
            if let Err(error) = projects.find(Some(&client), Place::default()).await {
                tracing::warn!("{error:#}");
            }
        });
    }
}
