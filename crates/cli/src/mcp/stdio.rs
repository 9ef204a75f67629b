//! The stdio transport. Unlike the library's, it answers a request that cannot be read, for which
//! the client would otherwise wait for ever.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use tokio::io::{AsyncWriteExt, Stdout};
use tokio::sync::{Mutex, mpsc, oneshot};

const MAX_MESSAGE_BYTES: u64 = 16 << 20;

/// A message, or the reply to one that cannot be read.
type Incoming = Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>>;

pub(super) struct Stdio {
    incoming: mpsc::Receiver<Incoming>,
    stdout: Arc<Mutex<Stdout>>,
}

impl Stdio {
    /// The receiver ends when stdin does.
    pub fn open() -> (Stdio, oneshot::Receiver<()>) {
        let ((sender, incoming), (open, closed)) = (mpsc::channel(1), oneshot::channel());
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while stdin.fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
                if read(Line { input: &mut stdin, is_over: false })
                    .is_some_and(|one| sender.blocking_send(one).is_err())
                {
                    break;
                }
            }
            drop(open);
        });
        (Stdio { incoming, stdout: Arc::new(Mutex::new(tokio::io::stdout())) }, closed)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let stdout = self.stdout.clone();
        let write = async move {
            let mut value = serde_json::to_value(&message)?;
            // JSON-RPC asks for a null id where the request's is not known.
            if value.get("error").is_some() && value.get("id").is_none() {
                value["id"] = serde_json::Value::Null;
            }
            let mut stdout = stdout.lock().await;
            stdout.write_all(format!("{value}\n").as_bytes()).await?;
            stdout.flush().await
        };
        // A task of its own writes the whole line, even if the caller stops waiting.
        let written = tokio::spawn(write);
        async { written.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.incoming.recv().await? {
                Ok(message) => return Some(message),
                Err(reply) => drop(self.send(*reply)),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        tokio::task::yield_now().await;
        self.stdout.lock().await.flush().await
    }
}

/// Reads up to and with the next line break.
struct Line<R> {
    input: R,
    is_over: bool,
}

impl<R: BufRead> Read for Line<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_over {
            return Ok(0);
        }
        let bytes = self.input.fill_buf()?;
        let bytes = &bytes[..bytes.len().min(buffer.len())];
        let end = bytes.iter().position(|byte| *byte == b'\n');
        let count = end.map_or(bytes.len(), |end| end + 1);
        buffer[..count].copy_from_slice(&bytes[..count]);
        self.input.consume(count);
        self.is_over = end.is_some();
        Ok(count)
    }
}

/// `None` for a line that needs no reply and has no effect.
fn read(mut line: Line<impl BufRead>) -> Option<Incoming> {
    let mut bytes = Vec::new();
    line.by_ref().take(MAX_MESSAGE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let error = if bytes.len() as u64 > MAX_MESSAGE_BYTES {
        ErrorData::invalid_request("the message is over 16 MiB; send less", None)
    } else {
        match serde_json::from_slice(text) {
            Ok(message) => return Some(Ok(message)),
            Err(_) if text.trim_ascii().is_empty() => return None,
            Err(error) if error.is_data() => {
                ErrorData::invalid_request("this is no request of MCP", None)
            }
            Err(error) => {
                ErrorData::parse_error(format!("the message is not valid JSON: {error}"), None)
            }
        }
    };
    let (mut envelope, mut whole) = (Envelope::default(), io::BufReader::new(text.chain(line)));
    let is_object =
        serde_json::Deserializer::from_reader(&mut whole).deserialize_map(&mut envelope).is_ok();
    _ = io::copy(&mut whole, &mut io::sink());
    let is_notification = is_object && envelope.has_method && envelope.id.is_none();
    (!is_notification && !envelope.is_reply)
        .then(|| Err(Box::new(ServerJsonRpcMessage::error(error, envelope.id))))
}

/// What can be read of a message, up to its first fault and however long it is.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_method: bool,
    is_reply: bool,
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            self.has_method |= key == "method";
            self.is_reply |= key == "result" || key == "error";
            if key == "id" {
                self.id = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
