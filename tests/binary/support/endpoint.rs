//! An OpenAI-compatible server on loopback, whose vectors know two subjects.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Response, Server};

use super::{list, string};

pub const KEY: &str = "sk-fixture-0123456789";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mood {
    #[default]
    Helpful,
    Silent,
    /// Refuses, and repeats the key as real servers do.
    Refusing,
}

#[derive(Default)]
pub struct Log {
    pub texts: Vec<String>,
    pub mood: Mood,
}

pub struct Endpoint {
    pub url: String,
    pub log: Arc<Mutex<Log>>,
}

fn vector(text: &str) -> [f32; 3] {
    let has = |words: &[&str]| f32::from(words.iter().any(|word| text.contains(word)));
    [has(&["forgery", "csrf"]), has(&["reimburse", "refund"]), has(&["tax", "cart"]) / 4.0]
}

impl Endpoint {
    pub fn start() -> Endpoint {
        let (server, log) = (Server::http("127.0.0.1:0").unwrap(), Arc::<Mutex<Log>>::default());
        let endpoint =
            Endpoint { url: format!("http://{}/v1", server.server_addr()), log: log.clone() };
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let texts: Vec<String> = list(&body["input"]).iter().map(string).collect();
                let has_key =
                    request.headers().iter().any(|header| header.value == format!("Bearer {KEY}"));
                let mut log = log.lock().unwrap();
                log.texts.extend(texts.clone());
                let data = texts.iter().enumerate().rev();
                let data: Vec<_> = data
                    .map(|(index, text)| json!({ "index": index, "embedding": vector(text) }))
                    .collect();
                match log.mood {
                    Mood::Silent => unanswered.push(request),
                    Mood::Helpful if has_key && request.url() == "/v1/embeddings" => {
                        _ = request
                            .respond(Response::from_string(json!({ "data": data }).to_string()))
                    }
                    _ => _ = request.respond(Response::from_string(KEY).with_status_code(401)),
                }
            }
        });
        endpoint
    }

    pub fn config(&self) -> String {
        json!({ "embeddingPolicy": { "provider": "openai", "baseUrl": self.url, "apiKey": KEY } })
            .to_string()
    }

    pub fn take_texts(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().unwrap().texts)
    }

    pub fn turn(&self, mood: Mood) {
        self.log.lock().unwrap().mood = mood;
    }
}
