//! Turns the scheduler's decisions into errands, and their results into events. It knows no Temporal.

use graphflow_runner::{Attempt, AttemptResult, Dispatcher, OtherSteps};
use graphflow_scheduler::{Action, Event, Lease, Milliseconds, Result, Run};

use crate::payload::{CompressedPayload, MAX_BYTES};

/// Temporal, not a lease, sees to a worker that dies.
const NEVER: Milliseconds = 1 << 52;
/// The state is weighed again after results of this size, and leaves room for twice as much.
const UNWEIGHED_BYTES: usize = 100_000;

/// Applies the events that `decide` gives, and all that follows from them by itself.
pub(crate) fn advance(
    run: &mut Run,
    now: Milliseconds,
    decide: impl FnOnce(&Run) -> Result<Vec<Event>>,
) -> Result<()> {
    run.releases(|lease| lease.expires <= now)
        .iter()
        .try_for_each(|event| run.apply(event, now))?;
    decide(run)?.iter().try_for_each(|event| run.apply(event, now))?;
    while let Some(event) = run.next(now) {
        run.apply(&event, now)?;
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct Driver {
    claims: u64,
    unweighed_bytes: usize,
}

impl Driver {
    /// Claims what can start, beside the `busy` tokens. Each comes with its token.
    pub fn errands(
        &mut self,
        run: &mut Run,
        id: &str,
        busy: &[&str],
        now: Milliseconds,
    ) -> Result<Vec<(String, Attempt, OtherSteps)>> {
        let (dispatcher, mut errands) = (Dispatcher::of(run), Vec::new());
        while let Some(node) = run
            .ready(dispatcher.actors())
            .filter(|_| busy.len() + errands.len() < dispatcher.jobs)
            .map(|node| node.id.clone())
        {
            self.claims += 1;
            let token = format!("activity-{}", self.claims);
            let lease =
                Lease { token: token.clone(), agent: Dispatcher::NAME.to_owned(), expires: NEVER };
            run.apply(&Event::Claimed { node: node.clone(), lease }, now)?;
            match run.work(&node) {
                Ok(work) => errands.push((token, work)),
                Err(error) => {
                    advance(run, now, |run| Ok(vec![run.fail(&node, &token, vec![error])?]))?
                }
            }
        }
        errands.extend(
            run.hook_work()
                .filter(|_| !busy.contains(&Dispatcher::HOOK))
                .map(|work| (Dispatcher::HOOK.to_owned(), work)),
        );
        let described = errands.into_iter().map(|(token, work)| {
            let others =
                matches!(work.action, Action::Task(_)).then(|| OtherSteps::of(run, &work.node));
            (token, dispatcher.attempt(id, run, work), others.unwrap_or_default())
        });
        Ok(described.collect())
    }

    /// `bytes` is the size of its parcel. A result that the state has no room for fails its node.
    pub fn take(
        &mut self,
        run: &mut Run,
        node: &str,
        token: &str,
        (performed, bytes): (AttemptResult, usize),
        now: Milliseconds,
    ) -> Result<()> {
        let settle = |run: &mut Run, result| {
            advance(run, now, |run| {
                Ok(Vec::from_iter(Dispatcher::event_of(run, node, token, result)))
            })
        };
        performed.remarks.iter().try_for_each(|remark| run.apply(remark, now))?;
        if let (true, Err(cause)) =
            (performed.is_stuck && !Dispatcher::is_revoked(run, token), &performed.result)
        {
            let text = format!("{cause}; `graphflow runs resume` goes on");
            let mut events = run.releases(|lease| lease.token == token);
            events.extend([Event::Warned { node: node.to_owned(), text }, Event::Paused]);
            return advance(run, now, |_| Ok(events));
        }
        self.unweighed_bytes += bytes;
        let before = (self.unweighed_bytes > UNWEIGHED_BYTES).then(|| run.clone());
        settle(run, performed.result)?;
        let Some(before) = before else { return Ok(()) };
        self.unweighed_bytes = 0;
        if !CompressedPayload::of(&run.snapshot())
            .is_ok_and(|state| state.bytes() < MAX_BYTES - 2 * UNWEIGHED_BYTES)
        {
            *run = before;
            settle(run, Err("its output would take the run's state over the 2 MB that Temporal takes; keep large outputs in files".to_owned()))?;
        }
        Ok(())
    }
}
