//! The MCP server. Async stops here: each call runs the service on a thread of its own.

mod job;
mod lifetime;
mod models;
mod project;
mod runs;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use graphflow_service::{Settings, Workspace, preload_tokenizer};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use project::Projects;
use tools::Call;

const INSTRUCTIONS: &str = "GraphFlow knows this repository's code and is always up to date, edits included. \
Before grepping or opening files, call graphflow_preview_context with the task, a bug report or a name: it returns the \
source that matters. Before changing a function, call graphflow_navigate for its callers or its impact. For a change across files, call graphflow_run: it hands you one step at a time, and checks each.";

struct Server {
    projects: Arc<Projects>,
    all_tools: bool,
}

pub fn serve(root: Option<PathBuf>, settings: Settings, all_tools: bool) -> Result<()> {
    if settings.config.is_some() {
        Workspace::new(PathBuf::new(), settings.clone()).config()?;
    }
    let server = Server { projects: Arc::new(Projects::new(root, settings)), all_tools };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let (input, client_gone) = lifetime::watch_stdin();
        let serving = async {
            match server.serve((input, tokio::io::stdout())).await {
                Ok(running) => _ = running.waiting().await,
                Err(error) => tracing::warn!("the client left before it was served: {error}"),
            }
        };
        tokio::select! {
            () = serving => {}
            () = client_gone => {}
        }
    });
    // Work in progress is a transaction that was not committed, and the lock dies with the process.
    runtime.shutdown_background();
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("graphflow", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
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
        Ok(ListToolsResult::with_all_items(tools::list(self.all_tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(call) = Call::parse(&request.name, request.arguments.unwrap_or_default()) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool named {}", request.name),
                None,
            ));
        };
        let answer = async {
            let call = call?;
            let project = self.projects.find(&context.peer, call.root_dir.as_deref()).await?;
            job::run(project, call, &context).await
        };
        let result = match answer.await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

impl Server {
    /// Finding the project starts indexing it in the background.
    fn warm_up(&self, client: rmcp::Peer<RoleServer>) {
        let projects = self.projects.clone();
        tokio::spawn(async move {
            match projects.find(&client, None).await {
                Ok(_) => preload_tokenizer(),
                Err(error) => tracing::warn!("{error:#}"),
            }
        });
    }
}
