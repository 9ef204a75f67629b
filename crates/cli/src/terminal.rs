//! What a person sees on stderr.

use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use graphflow_monitor::{Monitor, Progress};
use graphflow_runner::RunObserver;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// Quicker updates would only make the bar flicker.
const SHOW_AFTER: Duration = Duration::from_millis(200);

pub fn start_logging(verbose: bool) {
    // Libraries log whole requests and replies, which can hold keys.
    let filter =
        Targets::new().with_target("graphflow", if verbose { Level::DEBUG } else { Level::WARN });
    let is_json = std::env::var("GRAPHFLOW_LOG_JSON")
        .is_ok_and(|value| !["", "0", "false"].contains(&value.as_str()));
    let lines = tracing_subscriber::fmt::layer()
        .event_format(OneLine { is_json })
        .with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(filter).init();
}

struct OneLine {
    is_json: bool,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for OneLine
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut out: Writer,
        event: &Event,
    ) -> fmt::Result {
        if self.is_json {
            let (mut message, level) =
                (String::new(), event.metadata().level().as_str().to_lowercase());
            context.format_fields(Writer::new(&mut message), event)?;
            return writeln!(out, "{}", serde_json::json!({ "level": level, "message": message }));
        }
        match *event.metadata().level() {
            Level::WARN => write!(out, "warning: ")?,
            level => write!(out, "{}: ", level.as_str().to_lowercase())?,
        }
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}

/// Drawn only when stderr is a terminal, and gone when the work is done.
pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    is_interrupted: Arc<AtomicBool>,
    /// The node whose reply the last line holds, while that line is open.
    speaker: Mutex<Option<String>>,
}

impl Bar {
    pub fn new() -> Bar {
        let style = ProgressStyle::with_template("{msg:9} {bar:32} {pos}/{len} {prefix}")
            .expect("the template is valid");
        Bar {
            bar: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
            started: Instant::now(),
            is_interrupted: Arc::default(),
            speaker: Mutex::default(),
        }
    }

    /// Lets the work end the programs that it started. A second signal ends this process at once.
    pub fn stop_gently_on_signals(&self) -> std::io::Result<()> {
        signal_hook::consts::TERM_SIGNALS.iter().try_for_each(|&signal| {
            signal_hook::flag::register_conditional_shutdown(
                signal,
                1,
                self.is_interrupted.clone(),
            )?;
            signal_hook::flag::register(signal, self.is_interrupted.clone()).map(drop)
        })
    }

    fn show(&self, activity: String, done: u64, total: u64, unit: &'static str) {
        if !self.bar.is_hidden() && self.started.elapsed() > SHOW_AFTER {
            self.bar.set_length(total.max(done));
            self.bar.set_position(done);
            self.bar.set_prefix(unit);
            self.bar.set_message(activity);
        }
    }

    fn say(&self, node: Option<&str>, text: &str) {
        let mut speaker = self.speaker.lock().unwrap_or_else(PoisonError::into_inner);
        let mut start = String::new();
        if speaker.as_deref() != node {
            start = format!(
                "{}{}",
                if speaker.is_some() { "\n" } else { "" },
                node.map_or(String::new(), |node| format!("[{node}] ≈ "))
            );
            *speaker = node.map(str::to_owned);
        }
        self.bar.finish_and_clear();
        _ = write!(
            std::io::stderr(),
            "{start}{}",
            text.replace(|c: char| c.is_control() && !"\n\t".contains(c), "")
        );
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Bar {
    fn progress(&self, Progress { phase, done, total }: Progress) {
        self.show(phase.to_string(), done as u64, total as u64, phase.unit());
    }

    fn is_cancelled(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }
}

impl RunObserver for Bar {
    fn tell(&self, news: &str) {
        self.say(None, &format!("{news}\n"));
    }

    fn stream(&self, node: &str, text: &str) {
        self.say(Some(node), text);
    }

    fn count(&self, over: usize, total: usize) {
        if self.speaker.lock().is_ok_and(|speaker| speaker.is_none()) {
            self.show("running".to_owned(), over as u64, total as u64, "nodes");
        }
    }
}
