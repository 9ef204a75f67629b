//! Calls the tools of the MCP servers that a workflow names. Async stops here.
//! Internal to GraphFlow: no stable API.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use graphflow_process::{Ending, Launch, Running};
use graphflow_scheduler::{Fields, Server};
use parking_lot::Mutex;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::runtime::{Builder, Runtime};

const CANCEL_POLL: Duration = Duration::from_millis(50);

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

/// Each server starts at its first call, and ends when this is dropped.
#[derive(Default)]
pub struct Connections(Mutex<Vec<(Server, Arc<Connection>)>>);

struct Connection {
    client: RunningService<RoleClient, ()>,
    _program: Option<Running>,
}

/// One server, for one piece of work.
pub struct Caller<'c> {
    pub connections: &'c Connections,
    pub server: &'c Server,
    pub folder: &'c Path,
    pub must_stop: &'c dyn Fn() -> bool,
}

impl Caller<'_> {
    /// Its structured answer if it has one, or else its text.
    pub fn call(&self, tool: &str, arguments: Fields) -> Result<Value> {
        let (connection, call) = (
            self.connection()?,
            CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments),
        );
        let result = self.wait(async { Ok(connection.client.call_tool(call).await?) })?;
        let text = Vec::from_iter(
            result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())),
        )
        .join("\n");
        if result.is_error == Some(true) {
            bail!("{tool} failed: {text}");
        }
        Ok(result.structured_content.unwrap_or(text.into()))
    }

    /// A tool's description, and the schema of its arguments.
    pub fn describe(&self, tool: &str) -> Result<(String, Value)> {
        let connection = self.connection()?;
        let tools = self.wait(async { Ok(connection.client.list_all_tools().await?) })?;
        let found = tools
            .iter()
            .find(|one| one.name == tool)
            .with_context(|| format!("the server has no tool `{tool}`"))?;
        Ok((
            found.description.as_deref().unwrap_or_default().to_owned(),
            found.schema_as_json_value(),
        ))
    }

    fn connection(&self) -> Result<Arc<Connection>> {
        let mut all = self.connections.0.lock();
        all.retain(|(_, connection)| !connection.client.is_transport_closed());
        if let Some((_, connection)) = all.iter().find(|(server, _)| server == self.server) {
            return Ok(connection.clone());
        }
        let connection = Arc::new(self.wait(self.connect())?);
        all.push((self.server.clone(), connection.clone()));
        Ok(connection)
    }

    async fn connect(&self) -> Result<Connection> {
        let Server { command, url, token_variable } = self.server;
        if command.is_empty() {
            let url = graphflow_llm::parse_url(url).context("the server's `url` is wrong")?;
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            if !token_variable.is_empty() {
                config = config.auth_header(
                    std::env::var(token_variable)
                        .ok()
                        .with_context(|| format!("{token_variable} is not set"))?,
                );
            }
            let transport = StreamableHttpClientTransport::with_client(
                graphflow_llm::confined_to(&url).build()?,
                config,
            );
            let refused = |_| {
                anyhow!(
                    "no MCP server at {} let us in; check its `url` and `tokenVariable`",
                    url.origin().ascii_serialization()
                )
            };
            return Ok(Connection {
                client: ().serve(transport).await.map_err(refused)?,
                _program: None,
            });
        }
        let (mut program, stdin, stdout) = Running::with_pipes(&Launch {
            words: command,
            folder: self.folder,
            ..Launch::default()
        })?;
        match ().serve((ChildStdout::from_std(stdout)?, ChildStdin::from_std(stdin)?)).await {
            Ok(client) => Ok(Connection { client, _program: Some(program) }),
            Err(error) => bail!(
                "`{}` does not speak MCP: {}",
                command[0],
                program.finish(Ending::Stopped)?.first_complaint().unwrap_or(error.to_string())
            ),
        }
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        RUNTIME.as_ref().map_err(|error| anyhow!("{error}"))?.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                match tokio::time::timeout(CANCEL_POLL, &mut work).await {
                    Ok(done) => return done,
                    Err(_) if (self.must_stop)() => bail!("stopped"),
                    Err(_) => {}
                }
            }
        })
    }
}
