//! llama.cpp's `llama-server`, started on loopback when it is needed and stopped when it is not.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use graphflow_process::{Ending, Launch, Running};
use parking_lot::Mutex;
use url::Url;

use super::probe::Server;
use super::{Cause, Dialect, Fault};

const IDLE: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(50);
const HEALTH_TIMEOUT: Duration = Duration::from_secs(1);
const CONTEXT_TOKENS: &str = "8192";
const HOW_TO_INSTALL: &str = "install llama.cpp (`brew install llama.cpp`, `winget install llama.cpp` or \
`conda install -c conda-forge llama.cpp`), or set providers.openbmb.commandPath to its `llama-server`";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offline {
    /// A path, or a name on `PATH`.
    pub program: PathBuf,
    pub model: PathBuf,
    /// What to say if the model's file is not there.
    pub how_to_fetch: String,
}

/// The one server of a process.
#[derive(Default)]
pub(super) struct Host(Arc<Mutex<Option<Arc<Instance>>>>);

pub(super) struct Instance {
    offline: Offline,
    running: Mutex<Running>,
    base_url: Url,
    /// Keeps other users of the machine, and web pages, from using it.
    api_key: String,
    last_used: Mutex<Instant>,
}

impl Offline {
    /// Whether it could be started.
    pub fn check(&self) -> Result<(), Fault> {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let program = self.program.with_added_extension(std::env::consts::EXE_EXTENSION);
        let is_installed = self.program.is_absolute() && self.program.is_file()
            || std::env::split_paths(&folders).any(|folder| folder.join(&program).is_file());
        let problem = if !self.model.is_file() {
            format!("{} is not there; {}", self.model.display(), self.how_to_fetch)
        } else if !is_installed {
            format!("`{}` was not found; {HOW_TO_INSTALL}", self.program.display())
        } else {
            return Ok(());
        };
        Err(Fault::new(Cause::Setup, problem))
    }
}

impl Host {
    /// A server that is still loading after `timeout` goes on loading, for the next caller.
    pub fn ready(
        &self,
        offline: &Offline,
        timeout: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<Instance>, Fault> {
        let (instance, started) = (self.instance(offline)?, Instant::now());
        loop {
            if let Some(failure) = instance.failure() {
                self.0.lock().take_if(|own| Arc::ptr_eq(own, &instance));
                return Err(Fault::new(Cause::Setup, failure));
            } else if instance.is_loaded() {
                return Ok(instance);
            } else if is_cancelled() {
                return Err(Fault::cancelled());
            } else if started.elapsed() > timeout {
                let message = "the model is still loading; ask again, or raise its `timeoutMs`";
                return Err(Fault::new(Cause::Loading, message));
            }
            std::thread::sleep(POLL);
        }
    }

    fn instance(&self, offline: &Offline) -> Result<Arc<Instance>, Fault> {
        let mut slot = self.0.lock();
        slot.take_if(|own| own.offline != *offline || own.failure().is_some());
        if let Some(instance) = &*slot {
            *instance.last_used.lock() = Instant::now();
            return Ok(instance.clone());
        }
        offline.check()?;
        let instance = Instance::start(offline)
            .map_err(|error| Fault::new(Cause::Setup, format!("{error:#}")))?;
        let instance = slot.insert(Arc::new(instance)).clone();
        let (slot, watched) = (Arc::downgrade(&self.0), Arc::downgrade(&instance));
        std::thread::spawn(move || stop_when_idle(&slot, &watched));
        Ok(instance)
    }
}

/// A caller that still holds the instance keeps it running until it is done.
fn stop_when_idle(slot: &Weak<Mutex<Option<Arc<Instance>>>>, watched: &Weak<Instance>) {
    let time_left = || IDLE.checked_sub(watched.upgrade()?.last_used.lock().elapsed());
    while let Some(left) = time_left() {
        std::thread::sleep(left);
    }
    if let Some(slot) = slot.upgrade() {
        slot.lock().take_if(|own| std::ptr::eq(&**own, watched.as_ptr()));
    }
}

impl Instance {
    fn start(offline: &Offline) -> anyhow::Result<Instance> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let mut secret = [0; 16];
        let random = crate::http::cryptography().secure_random;
        random.fill(&mut secret).map_err(|_| anyhow::anyhow!("the system gave no random bytes"))?;
        let api_key = format!("{:032x}", u128::from_le_bytes(secret));
        let (program, model) = (offline.program.to_string_lossy(), offline.model.to_string_lossy());
        let words = [&*program, "--model", &model, "--host", "127.0.0.1", "--port", &port];
        let tuning = ["--ctx-size", CONTEXT_TOKENS, "--parallel", "1", "--jinja"];
        let words: Vec<String> = words.into_iter().chain(tuning).map(str::to_owned).collect();
        // As variables, since an older server would refuse flags that it does not know.
        let variables = [
            ("LLAMA_API_KEY", api_key.as_str()),
            ("LLAMA_OFFLINE", "1"),
            ("LLAMA_ARG_CACHE_RAM", "0"),
        ];
        // Not the project, from which llama.cpp would load any library that looks like a backend.
        let folder = offline.model.ancestors().last().unwrap_or(Path::new("/"));
        let launch = Launch { words: &words, variables: &variables, folder, ..Launch::default() };
        Ok(Instance {
            offline: offline.clone(),
            running: Mutex::new(Running::start(&launch)?),
            base_url: Url::parse(&format!("http://127.0.0.1:{port}/v1"))?,
            api_key,
            last_used: Mutex::new(Instant::now()),
        })
    }

    pub fn server(&self) -> Server<'_> {
        Server { base_url: &self.base_url, api_key: &self.api_key, dialect: Dialect::LlamaCpp }
    }

    fn is_loaded(&self) -> bool {
        let mut top = self.base_url.clone();
        top.set_path("");
        Server { base_url: &top, ..self.server() }.get("health", HEALTH_TIMEOUT).is_ok()
    }

    /// Why it has ended, if it has.
    fn failure(&self) -> Option<String> {
        let mut running = self.running.lock();
        let status = running.exit_status().ok()??;
        let said = running.finish(Ending::Exited(status)).ok().and_then(|end| end.failure());
        let said = said.unwrap_or_default().replace(&self.api_key, "[key]");
        let error = said.lines().skip(1).find(|line| line.to_lowercase().contains("error"));
        Some(format!(
            "llama-server ended ({status}{}); the model's file may be damaged, or llama.cpp too old for it",
            error.map_or(String::new(), |line| format!(": {}", line.trim()))
        ))
    }
}
