//! The MCP server. Async stops here: each call runs the service on a thread of its own.

mod compat;
mod job;
mod lifetime;
mod models;
mod project;
mod prompts;
mod runs;
mod tools;
mod workflows;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use graphflow_service::{Settings, Workspace, preload_tokenizer};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListToolsResult, PaginatedRequestParams, PromptMessage, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use project::Projects;
use tools::Call;

const INSTRUCTIONS: &str = "GraphFlow knows this repository's code and is always up to date, edits included. \
Before grepping or opening files, call graphflow_preview_context with the task, a bug report or a name: it returns the \
source that matters. Before changing a function, call graphflow_navigate for its callers or its impact. For a change across files, call graphflow_run: it hands you one step at a time, and checks each.";

const COMPAT_FAILURE: ErrorCode = ErrorCode(-32000);

struct Server {
    projects: Arc<Projects>,
    dialect: Dialect,
}

pub struct Dialect {
    pub all_tools: bool,
    /// Whether it speaks as GraphFlow 1.0 did.
    pub is_compat: bool,
}

pub fn serve(root: Option<PathBuf>, settings: Settings, dialect: Dialect) -> Result<()> {
    if settings.config.is_some() {
        Workspace::new(PathBuf::new(), settings.clone()).config()?;
    }
    let server = Server { projects: Arc::new(Projects::new(root, settings)), dialect };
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
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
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
        let list = if self.dialect.is_compat { compat::list } else { tools::list };
        Ok(ListToolsResult::with_all_items(list(self.dialect.all_tools)))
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
        let refused = |error: anyhow::Error| ErrorData::invalid_params(format!("{error:#}"), None);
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
        let project = self.projects.find(&context.peer, call.root_dir.as_deref()).await?;
        job::run(project, call, context).await
    }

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
