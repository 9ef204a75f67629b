//! A provider on loopback that does whatever a test says, down to the bytes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::{list, string};

pub const KEY: &str = "fixture-0123456789";

#[derive(Clone)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub when: Instant,
    /// How many came before it, since the provider was last told what to do.
    pub number: usize,
}

#[derive(Clone)]
pub enum Act {
    /// A completion, in the format of the route that was asked.
    Say(String),
    /// Calls one tool, in a stream.
    Call(&'static str, Value),
    Send {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: Vec<u8>,
    },
    /// Announces this many bytes more than it sends.
    BreakOff(Box<Act>, usize),
    Hang,
    Endless,
}

type Script = Arc<dyn Fn(&Seen) -> Act + Send + Sync>;

#[derive(Clone)]
pub struct Provider {
    pub origin: String,
    state: Arc<Mutex<(Script, Vec<Seen>)>>,
}

impl Seen {
    pub fn prompt(&self) -> String {
        string(&list(&self.body["messages"]).last().unwrap()["content"])
    }

    /// The first message of the user's, which later tool results follow.
    pub fn task(&self) -> String {
        string(&self.body["messages"][1]["content"])
    }

    pub fn rounds(&self) -> usize {
        list(&self.body["messages"]).iter().filter(|message| message["role"] == "tool").count()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

impl Act {
    pub fn say(text: impl ToString) -> Act {
        Act::Say(text.to_string())
    }

    pub fn bytes(status: u16, body: impl Into<Vec<u8>>) -> Act {
        Act::Send { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(status: u16, body: Value) -> Act {
        Act::bytes(status, body.to_string()).with("content-type", "application/json")
    }

    /// It repeats the key, as real ones do.
    pub fn error(status: u16, code: &str) -> Act {
        Act::json(status, json!({ "error": { "code": code, "message": format!("No: {KEY}") } }))
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Act {
        if let Act::Send { headers, .. } = &mut self {
            headers.push((name, value.to_string()));
        }
        self
    }

    fn play(self, seen: &Seen, stream: &mut TcpStream, missing: usize) -> std::io::Result<()> {
        match self {
            Act::Say(text) if seen.body["stream"] == true => streamed(
                text.split_inclusive(' ').map(|word| json!({ "content": word })).collect(),
                "stop",
            )
            .play(seen, stream, missing),
            Act::Call(name, arguments) => {
                let call = json!({ "index": 0, "id": "call_1", "type": "function", "function": { "name": name, "arguments": arguments.to_string() } });
                streamed(vec![json!({ "tool_calls": [call] })], "tool_calls")
                    .play(seen, stream, missing)
            }
            Act::Say(text) => Act::json(200, completion(seen, &text)).play(seen, stream, missing),
            Act::BreakOff(act, missing) => act.play(seen, stream, missing),
            Act::Endless => {
                stream.write_all(b"HTTP/1.1 200 X\r\ncontent-type: application/json\r\n\r\n")?;
                std::io::copy(&mut std::io::repeat(b' '), stream).map(drop)
            }
            Act::Hang => stream.read(&mut [0]).map(drop),
            Act::Send { status, headers, body } => {
                let length = body.len() + missing;
                write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n"
                )?;
                headers
                    .iter()
                    .try_for_each(|(name, value)| write!(stream, "{name}: {value}\r\n"))?;
                stream.write_all(&[b"\r\n", &body[..]].concat())
            }
        }
    }
}

fn streamed(deltas: Vec<Value>, reason: &str) -> Act {
    let last = [
        json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }),
        json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }),
    ];
    let events =
        deltas.into_iter().map(|delta| json!({ "choices": [{ "delta": delta }] })).chain(last);
    Act::bytes(
        200,
        events.map(|event| format!("data: {event}\n\n")).collect::<String>() + "data: [DONE]\n\n",
    )
    .with("content-type", "text/event-stream")
}

fn completion(seen: &Seen, text: &str) -> Value {
    let model = &seen.body["model"];
    if seen.method == "GET" {
        json!({ "data": [] })
    } else if seen.path.ends_with("/messages") {
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": model,
            "content": [{ "type": "text", "text": text }],
            "stop_reason": "end_turn", "usage": { "input_tokens": 100, "output_tokens": 10 },
        })
    } else {
        json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model,
            "choices": [{ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": "stop" }],
            "usage": { "prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110 },
        })
    }
}

fn receive(stream: &TcpStream) -> Option<Seen> {
    let mut reader = BufReader::new(stream);
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first: Vec<String> = lines.next()?.split(' ').map(str::to_owned).collect();
    let headers: BTreeMap<String, String> = lines
        .filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Some(Seen {
        method: first[0].clone(),
        path: first[1].clone(),
        headers,
        body,
        when: Instant::now(),
        number: 0,
    })
}

impl Provider {
    pub fn start(script: impl Fn(&Seen) -> Act + Send + Sync + 'static) -> Provider {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let provider = Provider {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::new(Mutex::new((Arc::new(script), Vec::new()))),
        };
        let own = provider.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map_while(Result::ok) {
                let state = own.state.clone();
                std::thread::spawn(move || {
                    let mut seen = receive(&stream)?;
                    let mut state = state.lock().unwrap();
                    seen.number = state.1.len();
                    state.1.push(seen.clone());
                    let script = state.0.clone();
                    drop(state);
                    script(&seen).play(&seen, &mut stream, 0).ok()
                });
            }
        });
        provider
    }

    pub fn doing(act: Act) -> Provider {
        Provider::start(move |_| act.clone())
    }

    /// Says which code it was shown, and knows what the shop's CSRF check is for.
    pub fn helpful() -> Provider {
        Provider::start(describe)
    }

    /// Also forgets what it has seen.
    pub fn turn(&self, script: impl Fn(&Seen) -> Act + Send + Sync + 'static) {
        *self.state.lock().unwrap() = (Arc::new(script), Vec::new());
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().unwrap().1.clone()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.seen().iter().filter(|seen| seen.method == "POST").map(Seen::prompt).collect()
    }

    pub fn keys(&self) -> Value {
        json!({ "baseUrl": format!("{}/v1", self.origin), "apiKey": KEY })
    }

    /// A config that has it as its one provider, with `graph_policy`.
    pub fn config(&self, graph_policy: Value) -> Value {
        json!({ "providers": { "openai": self.keys() }, "graphPolicy": graph_policy })
    }
}

pub fn describe(seen: &Seen) -> Act {
    let prompt = if seen.method == "POST" { seen.prompt() } else { String::new() };
    match prompt.lines().nth(1).unwrap_or_default() {
        "function check_csrf_token:" => Act::say("Prevents cross-site forgery."),
        first => Act::say(format!("Stands for {}.", first.trim_end_matches(':'))),
    }
}
