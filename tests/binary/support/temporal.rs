//! A real Temporal server, and its workers. They need `temporal` on PATH.

use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, OnceLock};

use super::{Project, Ran, eventually};

/// The tests of the modules under this one have Temporal as their engine.
const SHARED_SUITE: &str = "temporal::shared::";

/// It is killed when this is dropped.
pub struct Program(pub Child);

impl Program {
    pub fn start(mut command: Command) -> Program {
        Program(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A task queue on a server.
#[derive(Clone)]
pub struct Queue {
    pub port: u16,
    name: String,
}

/// A project's own queue on the server that the tests share, and the worker for it.
pub struct Engine {
    pub queue: Queue,
    worker: OnceLock<Program>,
}

pub fn server_args(port: u16) -> Vec<String> {
    let line = format!("server start-dev --headless --ip 127.0.0.1 --port {port}");
    line.split(' ').map(str::to_owned).collect()
}

pub fn wait_for_server(port: u16) {
    let mut count = Command::new("temporal");
    count.args(["workflow", "count", "--address", &format!("127.0.0.1:{port}")]);
    eventually(|| Ran::of(&mut count).code == Some(0));
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Queue {
    /// For a server that the test starts, and may kill.
    pub fn on_free_port() -> Queue {
        Queue { port: free_port(), name: "graphflow".to_owned() }
    }

    pub fn on_shared_server() -> Queue {
        static SERVER: LazyLock<(u16, Program)> = LazyLock::new(|| {
            let (port, mut shell) = (free_port(), Command::new("sh"));
            // A static is never dropped, so the server ends when this pipe closes.
            shell
                .args(["-c", r#"temporal "$@" & read -r _; kill -9 $!"#, "sh"])
                .args(server_args(port));
            shell.stdin(Stdio::piped());
            let server = Program::start(shell);
            wait_for_server(port);
            (port, server)
        });
        Queue { port: SERVER.0, name: format!("queue-{}", fastrand::u64(..)) }
    }

    pub fn direct(&self, command: &mut Command) {
        command.env("TEMPORAL_ADDRESS", format!("127.0.0.1:{}", self.port));
        command.env("GRAPHFLOW_TASK_QUEUE", &self.name);
    }
}

impl Engine {
    pub fn of_this_test() -> Option<Engine> {
        let is_shared = std::thread::current().name()?.starts_with(SHARED_SUITE);
        is_shared.then(|| Engine { queue: Queue::on_shared_server(), worker: OnceLock::new() })
    }

    /// The worker starts with the first command, when the project is set up.
    pub fn direct(&self, project: &Project, command: &mut Command) {
        self.worker.get_or_init(|| {
            let mut worker = project.program(env!("CARGO_BIN_EXE_graphflow"));
            self.queue.direct(worker.arg("worker"));
            Program::start(worker)
        });
        self.queue.direct(command.env("GRAPHFLOW_ENGINE", "temporal"));
    }
}
