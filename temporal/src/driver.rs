//! Turns the scheduler's decisions into attempts, and their results into events. It knows no Temporal.

use graphflow_runner::{Attempt, AttemptResult, Dispatcher};
use graphflow_scheduler::{Event, Lease, Milliseconds, Result, Run};

use crate::journal::Journal;

/// When the time alone will change the run.
pub(crate) fn due(run: &Run) -> Option<Milliseconds> {
    let expiries =
        run.leases().map(|(_, lease)| lease.expires).filter(|expires| *expires < Lease::NEVER);
    expiries.chain(run.due()).min()
}

/// Claims what can start, beside the `busy` tokens. Each comes with its token.
pub(crate) fn attempts(
    journal: &mut Journal,
    id: &str,
    busy: &[&str],
    now: Milliseconds,
) -> Result<Vec<(String, Attempt)>> {
    let (dispatcher, mut claimed) = (Dispatcher::of(&journal.run), Vec::new());
    while let Some(node) = journal
        .run
        .ready(dispatcher.actors())
        .filter(|_| busy.len() + claimed.len() < dispatcher.jobs)
        .map(|node| node.id.clone())
    {
        let token = format!("activity-{}", journal.last_number());
        // Temporal sees to a worker that dies, and the node may have to wait for one.
        let lease = Lease {
            token: token.clone(),
            agent: Dispatcher::NAME.to_owned(),
            expires: Lease::NEVER,
        };
        journal.apply(Event::Claimed { node: node.clone(), lease }, now)?;
        match journal.run.work(&node) {
            Ok(work) => claimed.push((token, work)),
            Err(error) => {
                journal.advance(vec![journal.run.fail(&node, &token, vec![error])?], now)?
            }
        }
    }
    let hook = journal.run.hook_work().filter(|_| !busy.contains(&Dispatcher::HOOK));
    claimed.extend(hook.map(|work| (Dispatcher::HOOK.to_owned(), work)));
    Ok(Vec::from_iter(
        claimed
            .into_iter()
            .map(|(token, work)| (token, dispatcher.attempt(id, &journal.run, work))),
    ))
}

/// `bytes` is the size of its payload. A result that the state has no room for fails its node.
pub(crate) fn take(
    journal: &mut Journal,
    node: &str,
    token: &str,
    (result, bytes): (AttemptResult, usize),
    now: Milliseconds,
) -> Result<()> {
    let events = |run: &Run, result| Vec::from_iter(Dispatcher::event_of(run, node, token, result));
    let releases = journal.run.releases(|lease| lease.token == token);
    match result {
        AttemptResult::Ended(result) => {
            journal.advance_within_limit(events(&journal.run, result), bytes, now).or_else(
                |refusal| journal.advance(events(&journal.run, Err(refusal.to_string())), now),
            )
        }
        AttemptResult::Stuck(cause) if !releases.is_empty() => {
            let text = format!("{cause}; `graphflow runs resume` goes on");
            let pause = vec![Event::Warned { node: node.to_owned(), text }, Event::Paused];
            journal.advance([releases, pause].concat(), now)
        }
        AttemptResult::Stuck(_) | AttemptResult::Nothing => journal.advance(releases, now),
    }
}
