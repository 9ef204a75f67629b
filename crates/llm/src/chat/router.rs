//! What all calls of a process share: the ledger, the routes' health and the offline model's server.

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::ledger::Ledger;
use super::offline::Host;
use super::probe::Server;
use super::{Cause, Cooldown, Fault, Route, Target, Usage};

pub struct Router {
    ledger_file: Option<PathBuf>,
    ledger: Mutex<Option<Ledger>>,
    pub(super) host: Host,
}

impl Router {
    /// Nothing is opened or started until it is needed.
    pub fn new(ledger_file: Option<PathBuf>) -> Router {
        Router { ledger_file, ledger: Mutex::default(), host: Host::default() }
    }

    pub fn used_today(&self) -> Result<Usage, Fault> {
        self.with_ledger(Ledger::today)
    }

    /// Only one that is not over.
    pub fn cooldown(&self, route: &Route) -> Option<Cooldown> {
        self.last_failure(route).filter(|cooldown| !cooldown.left.is_zero())
    }

    pub(super) fn last_failure(&self, route: &Route) -> Option<Cooldown> {
        self.with_ledger(|ledger| ledger.cooldown(&route.identity())).ok()?
    }

    /// Starts nothing and sends no code. No answer starts a cooldown, and an answer ends one.
    /// Gives the models that its server lists, if it lists any.
    pub fn probe(&self, route: &Route, timeout: Duration) -> Result<Option<Vec<String>>, Fault> {
        let probed = match &route.target {
            Target::Offline(offline) => return offline.check().map(|()| None),
            Target::Served { base_url, api_key } => {
                Server { base_url, api_key, dialect: route.dialect }.probe(timeout)
            }
        };
        match &probed {
            Err(fault) if fault.is_silence() => {
                self.note(route, &Fault { timeout: None, ..fault.clone() })
            }
            _ if self
                .last_failure(route)
                .is_some_and(|cooldown| cooldown.is_down && cooldown.timeout.is_none()) =>
            {
                self.with_ledger(|ledger| ledger.end_cooldown(&route.identity()))?;
            }
            _ => {}
        }
        probed
    }

    pub(super) fn note(&self, route: &Route, fault: &Fault) {
        if matches!(fault.cause, Cause::Unreachable | Cause::TimedOut | Cause::Busy | Cause::Setup)
        {
            _ = self.with_ledger(|ledger| ledger.begin_cooldown(&route.identity(), fault));
        }
    }

    /// No call is made that cannot be counted.
    pub(super) fn with_ledger<T>(
        &self,
        work: impl FnOnce(&Ledger) -> rusqlite::Result<T>,
    ) -> Result<T, Fault> {
        let Some(file) = &self.ledger_file else {
            return Err(Fault::new(
                Cause::Setup,
                "there is no home folder to count its use in; set HOME",
            ));
        };
        let mut slot = self.ledger.lock();
        let done = slot.take().map_or_else(|| Ledger::open(file), Ok);
        done.and_then(|ledger| Ok(work(slot.insert(ledger))?)).map_err(|error| {
            let message = format!(
                "cannot count its use in {} ({error}); make that writable, or delete it",
                file.display()
            );
            Fault::new(Cause::Setup, message)
        })
    }
}
