//! Gets a reply from the first route that gives one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use graphflow_secrets::{Syntax, mask};
use parking_lot::Mutex;

use super::probe::Server;
use super::{
    Call, Caps, Cause, Completion, Cooldown, Fault, Listener, Price, Prompt, Reply, Route, Router,
    Target, Usage, wire,
};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const CANCEL_POLL: Duration = Duration::from_millis(50);
/// For a route that was down, before it is sent a prompt again.
const RECOVERY_PROBE: Duration = Duration::from_secs(2);
/// What a reply gets on top, for a model that reasons whatever it is told.
const REASONING_TOKENS: u32 = 4_096;
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RetryPolicy {
    /// An answer waits for it, and can do without.
    Interactive,
    /// Nobody waits for it.
    Background,
    /// The user asked for just this, so a route in cooldown is tried too, last.
    Persistent,
}

/// The calls of one command or tool call.
pub struct Job<'j> {
    router: &'j Router,
    routes: Vec<Route>,
    caps: Caps,
    retry_policy: RetryPolicy,
    timeout: Duration,
    is_cancelled: Box<dyn Fn() -> bool + Sync + 'j>,
    spent: Arc<Mutex<Usage>>,
    /// The routes that refused an optional parameter.
    bare: Mutex<Vec<String>>,
    /// The routes that spent a whole reply on reasoning.
    reasoning: Mutex<Vec<String>>,
}

/// Each route's label, and what went wrong with it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", Vec::from_iter(.0.iter().map(|(label, fault)| format!("{label}: {}", fault.message))).join(". "))]
pub struct Failure(pub Vec<(String, Fault)>);

impl Failure {
    pub fn is_all(&self, cause: Cause) -> bool {
        self.0.iter().all(|(_, fault)| fault.cause == cause)
    }

    pub fn has(&self, cause: Cause) -> bool {
        self.0.iter().any(|(_, fault)| fault.cause == cause)
    }
}

impl From<Failure> for graphflow_error::Error {
    fn from(error: Failure) -> Self {
        Self::other(error)
    }
}

impl<'j> Job<'j> {
    /// There must be a route; they are tried in their order. `timeout` is for one request.
    pub fn new(
        router: &'j Router,
        routes: Vec<Route>,
        caps: Caps,
        retry_policy: RetryPolicy,
        timeout: Duration,
        is_cancelled: Box<dyn Fn() -> bool + Sync + 'j>,
    ) -> Self {
        let (spent, bare, reasoning) = Default::default();
        Job { router, routes, caps, retry_policy, timeout, is_cancelled, spent, bare, reasoning }
    }

    /// For jobs that share their caps.
    pub fn paid_from(self, spent: Arc<Mutex<Usage>>) -> Self {
        Job { spent, ..self }
    }

    /// Takes in what other processes have spent against the same caps.
    pub fn count_at_least(&self, tokens: u64, cost: f64) {
        let mut spent = self.spent.lock();
        spent.input_tokens += tokens.saturating_sub(spent.tokens()) as i64;
        spent.cost = spent.cost.max(cost);
    }

    pub fn tokens_left(&self) -> u64 {
        self.caps.run_tokens.unwrap_or(u64::MAX).saturating_sub(self.spent().tokens())
    }

    pub fn spent(&self) -> Usage {
        *self.spent.lock()
    }

    pub fn first_choice(&self) -> &Route {
        &self.routes[0]
    }

    /// In the order that they would be tried now.
    pub fn routes(&self) -> Vec<&Route> {
        let (resting, ready): (Vec<_>, Vec<_>) = self.routes.iter().partition(|route| {
            self.last_failure(route)
                .is_some_and(|cooldown| !cooldown.left.is_zero() && !self.can_wait_out(&cooldown))
        });
        [ready, resting].concat()
    }

    pub fn ask(&self, prompt: &Prompt) -> Result<Reply, Failure> {
        self.ask_each(prompt, None)
    }

    /// Hands `listener` the reply as it is written.
    pub fn ask_aloud(
        &self,
        prompt: &Prompt,
        listener: &(dyn Fn(&str) + Sync),
    ) -> Result<Reply, Failure> {
        self.ask_each(prompt, Some(listener))
    }

    fn ask_each(&self, prompt: &Prompt, listener: Listener) -> Result<Reply, Failure> {
        let mut faults: Vec<(String, Fault)> = Vec::new();
        for route in self.routes() {
            // A cap is no reason to pay another provider.
            let is_capped = faults.iter().any(|(_, fault)| fault.cause == Cause::OverBudget);
            if is_capped && route.price != Some(Price::default()) {
                continue;
            }
            match self.ask_one(route, prompt, listener) {
                Ok(completion) => {
                    let usage = completion.usage(prompt, route.price);
                    let Completion { text: exact_text, reasoning, is_cut, calls, .. } = completion;
                    if !faults.is_empty() {
                        tracing::warn!("{}. Using {}", Failure(faults), route.label());
                    }
                    let text = mask(&exact_text, Syntax::Prose).into_owned();
                    return Ok(Reply {
                        text,
                        exact_text,
                        reasoning,
                        is_cut,
                        by: route.label(),
                        calls,
                        usage,
                    });
                }
                Err(fault) => faults.push((route.label(), fault)),
            }
            if (self.is_cancelled)() {
                break;
            }
        }
        Err(Failure(faults))
    }

    /// Asks all at once, and hands `take` each reply as it comes, with its prompt's position.
    /// The first error of `take` is returned once all have come, so that none is paid for in vain.
    pub fn ask_all(
        &self,
        prompts: &[Prompt],
        mut take: impl FnMut(usize, Result<Reply, Failure>) -> graphflow_error::Result<()>,
    ) -> graphflow_error::Result<()> {
        // The offline model answers one at a time, and the others' time would run out meanwhile.
        let width = if self.routes()[0].is_offline() { 1 } else { prompts.len().max(1) };
        let mut taken = Ok(());
        for (chunk, first) in prompts.chunks(width).zip((0..).step_by(width)) {
            std::thread::scope(|scope| {
                let (sender, replies) = std::sync::mpsc::channel();
                for (prompt, at) in chunk.iter().zip(first..) {
                    let sender = sender.clone();
                    scope.spawn(move || _ = sender.send((at, self.ask(prompt))));
                }
                drop(sender);
                for (at, reply) in replies {
                    taken = std::mem::replace(&mut taken, Ok(())).and(take(at, reply));
                }
            });
            if taken.is_err() {
                break;
            }
        }
        taken
    }

    /// How often to try again, and the longest wait before that.
    fn retries(&self) -> (u32, Duration) {
        match self.retry_policy {
            RetryPolicy::Interactive => (1, Duration::from_secs(2)),
            RetryPolicy::Background | RetryPolicy::Persistent => (2, Duration::from_secs(60)),
        }
    }

    fn last_failure(&self, route: &Route) -> Option<Cooldown> {
        let own = route.timeout.unwrap_or(self.timeout);
        self.router
            .last_failure(route)
            .filter(|cooldown| cooldown.timeout.is_none_or(|limit| limit >= own))
    }

    fn can_wait_out(&self, cooldown: &Cooldown) -> bool {
        cooldown.is_asked && cooldown.left <= self.retries().1
    }

    fn ask_one(
        &self,
        route: &Route,
        prompt: &Prompt,
        listener: Listener,
    ) -> Result<Completion, Fault> {
        if let Target::Offline(offline) = &route.target {
            offline.check()?;
        }
        let (mut retried, label) = (0, route.label());
        let mut is_bare = self.bare.lock().contains(&label);
        loop {
            self.await_turn(route)?;
            let has_room = route.max_tokens.is_some() || self.reasoning.lock().contains(&label);
            let fault = match self.attempt(route, prompt, is_bare, listener) {
                Ok(done)
                    if done.is_cut
                        && done.text.is_empty()
                        && done.calls.is_empty()
                        && !has_room =>
                {
                    self.reasoning.lock().push(label.clone());
                    continue;
                }
                Err(fault) if fault.cause == Cause::NoSuchModel => {
                    let message = format!("{}; set {}", fault.message, route.model_key);
                    Fault { cause: Cause::Setup, message, ..fault }
                }
                Ok(completion) => {
                    self.bare.lock().extend(is_bare.then_some(label));
                    _ = self.router.with_ledger(|ledger| ledger.end_cooldown(&route.identity()));
                    return Ok(completion);
                }
                Err(fault) => fault,
            };
            if fault.cause == Cause::Request && !std::mem::replace(&mut is_bare, true) {
                continue;
            }
            let (retries, longest_wait) = self.retries();
            let backoff =
                FIRST_BACKOFF.mul_f64(2f64.powi(retried as i32) * (1.0 - fastrand::f64() / 4.0));
            let wait = fault.retry_after.unwrap_or(backoff);
            let gives_up = fault.cause != Cause::Busy || retried == retries || wait > longest_wait;
            // What the provider asked for also holds for other threads and processes.
            if gives_up || fault.retry_after.is_some() {
                self.router.note(route, &fault);
            }
            if gives_up {
                return Err(fault);
            }
            self.sleep(wait)?;
            retried += 1;
        }
    }

    fn await_turn(&self, route: &Route) -> Result<(), Fault> {
        match self.last_failure(route) {
            Some(cooldown) if self.can_wait_out(&cooldown) => self.sleep(cooldown.left),
            Some(cooldown)
                if self.retry_policy == RetryPolicy::Persistent && !cooldown.is_asked =>
            {
                Ok(())
            }
            Some(cooldown)
                if cooldown.left.is_zero() && cooldown.is_down && !route.is_offline() =>
            {
                self.router
                    .probe(route, RECOVERY_PROBE)
                    .err()
                    .filter(Fault::is_silence)
                    .map_or(Ok(()), Err)
            }
            Some(Cooldown { left, message, .. }) if !left.is_zero() => {
                Err(Fault::new(Cause::Busy, format!("it is resting after this: {message}")))
            }
            _ => Ok(()),
        }
    }

    fn attempt(
        &self,
        route: &Route,
        prompt: &Prompt,
        is_bare: bool,
        listener: Listener,
    ) -> Result<Completion, Fault> {
        let reasons = route.reasoning_effort.as_deref().is_some_and(|effort| effort != "none")
            || self.reasoning.lock().contains(&route.label());
        let usual = prompt.max_tokens.saturating_add(if reasons { REASONING_TOKENS } else { 0 });
        let call = Call {
            route,
            prompt,
            max_tokens: route.max_tokens.unwrap_or(usual),
            timeout: route.timeout.unwrap_or(self.timeout),
            is_bare,
            is_cancelled: &self.is_cancelled,
            listener,
        };
        self.counted(&call, || match &route.target {
            Target::Served { base_url, api_key } => {
                wire::complete(&Server { base_url, api_key, dialect: route.dialect }, &call)
            }
            Target::Offline(offline) => {
                let load = if self.retry_policy == RetryPolicy::Interactive {
                    call.timeout
                } else {
                    LOAD_TIMEOUT
                };
                wire::complete(
                    &self.router.host.ready(offline, load, &self.is_cancelled)?.server(),
                    &call,
                )
            }
        })
    }

    /// Books the most that `send` can cost before it, and then what it did cost.
    fn counted(
        &self,
        call: &Call,
        send: impl FnOnce() -> Result<Completion, Fault>,
    ) -> Result<Completion, Fault> {
        let (label, price, input) =
            (call.route.label(), call.route.price, call.prompt.estimated_tokens());
        let most = Usage::of_call(input, call.max_tokens.into(), price);
        let day = {
            let mut spent = self.spent.lock();
            let day = self
                .router
                .with_ledger(|ledger| ledger.reserve(&label, most, *spent, &self.caps))?;
            let day = day.map_err(|refusal| Fault::new(Cause::OverBudget, refusal))?;
            *spent += most;
            day
        };
        let sent = send();
        let used = match &sent {
            Ok(completion) => completion.usage(call.prompt, price),
            Err(fault) if fault.may_be_charged => Usage::of_call(input, 0, price),
            Err(_) => Usage::default(),
        };
        *self.spent.lock() += used.less(most);
        _ = self.router.with_ledger(|ledger| ledger.book(&day, &label, used.less(most)));
        sent
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Fault> {
        let started = Instant::now();
        while !(self.is_cancelled)() {
            match time.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(CANCEL_POLL)),
                None => return Ok(()),
            }
        }
        Err(Fault::cancelled())
    }
}
