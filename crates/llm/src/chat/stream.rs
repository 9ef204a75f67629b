//! Hands a reply on as it is written, with no secret in it.

use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct StreamForwarder<'r> {
    listener: &'r (dyn Fn(&str) + Sync),
    told: String,
    last: Option<Instant>,
}

impl<'r> StreamForwarder<'r> {
    pub fn new(listener: &'r (dyn Fn(&str) + Sync)) -> Self {
        StreamForwarder { listener, told: String::new(), last: None }
    }

    /// `so_far` is all of it. Its last word is held back, since it may be the start of a secret.
    pub fn offer(&mut self, so_far: &str, clean: impl Fn(&str) -> String) {
        if self.last.is_none_or(|last| last.elapsed() >= INTERVAL) {
            self.tell(&clean(so_far.trim_end_matches(|c: char| c.is_ascii_graphic())));
        }
    }

    pub fn tell(&mut self, whole: &str) {
        if let Some(new) = whole.strip_prefix(&self.told).filter(|new| !new.is_empty()) {
            (self.listener)(new);
            (self.told, self.last) = (whole.to_owned(), Some(Instant::now()));
        }
    }
}
