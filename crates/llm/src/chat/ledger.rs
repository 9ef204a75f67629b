//! What models have cost, and which are resting. All of a user's processes share it.

use std::ops::AddAssign;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OptionalExtension, Result, Transaction, TransactionBehavior, params};
use serde::Serialize;

use super::Fault;

const FIRST_REST: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(600);

const SCHEMA: &str = "
    PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS usage (
        day TEXT, route TEXT, calls INTEGER, input INTEGER, output INTEGER, cost REAL, unpriced INTEGER,
        PRIMARY KEY (day, route)
    );
    CREATE TABLE IF NOT EXISTS rests (
        route TEXT PRIMARY KEY, until INTEGER, failures INTEGER, is_asked INTEGER, is_down INTEGER,
        timeout INTEGER, message TEXT
    );";

/// In US dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// In US dollars, without the unpriced tokens.
    pub cost: f64,
    /// Those of models whose price is not known.
    pub unpriced_tokens: i64,
}

/// A run is one command or tool call; a day is one in UTC.
#[derive(Debug, Clone, Copy, Default)]
pub struct Caps {
    pub run_tokens: Option<u64>,
    pub run_cost: Option<f64>,
    pub daily_tokens: Option<u64>,
    pub daily_cost: Option<f64>,
}

/// A route's last failure. It stays after the cooldown is over, until a success.
#[derive(Debug, Clone)]
pub struct Cooldown {
    pub left: Duration,
    /// Whether the provider itself asked for it.
    pub is_asked: bool,
    /// Whether it did not answer at all.
    pub is_down: bool,
    /// The limit that it ran into, which says nothing about a longer one.
    pub timeout: Option<Duration>,
    pub message: String,
    failures: u32,
}

impl Usage {
    pub fn of_call(input: u64, output: u64, price: Option<Price>) -> Usage {
        let Price { input: each_in, output: each_out } = price.unwrap_or_default();
        Usage {
            calls: 1,
            input_tokens: input as i64,
            output_tokens: output as i64,
            cost: (input as f64 * each_in + output as f64 * each_out) / 1e6,
            unpriced_tokens: if price.is_none() { (input + output) as i64 } else { 0 },
        }
    }

    pub(super) fn less(self, other: Usage) -> Usage {
        Usage {
            calls: self.calls - other.calls,
            input_tokens: self.input_tokens - other.input_tokens,
            output_tokens: self.output_tokens - other.output_tokens,
            cost: self.cost - other.cost,
            unpriced_tokens: self.unpriced_tokens - other.unpriced_tokens,
        }
    }

    pub fn tokens(&self) -> u64 {
        (self.input_tokens + self.output_tokens).max(0) as u64
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        *self = self.less(Usage::default().less(other));
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (calls, tokens, cost) = (self.calls, self.tokens(), self.cost.max(0.0));
        write!(out, "{}, {tokens} tokens, ", graphflow_text::counted(calls, "call"))?;
        match self.unpriced_tokens {
            0 => write!(out, "${cost:.4}"),
            unpriced if unpriced as u64 == tokens => write!(out, "at an unknown price"),
            unpriced => write!(out, "${cost:.4} and {unpriced} tokens at an unknown price"),
        }
    }
}

impl Caps {
    /// Why `next` may not be spent on top of `run` and `today`, if it may not.
    pub fn refusal(&self, run: Usage, today: Usage, next: Usage) -> Option<String> {
        if next.unpriced_tokens > 0 && self.run_cost.or(self.daily_cost).is_some() {
            return Some(
                "its cost is capped but its price is unknown; add it to budgetPolicy.prices".into(),
            );
        }
        let tokens = |cap: Option<u64>, spent: Usage| {
            cap.filter(|&cap| spent.tokens() + next.tokens() > cap).map(|cap| cap.to_string())
        };
        let cost = |cap: Option<f64>, spent: Usage| {
            let is_over = |cap: &f64| next.cost > 0.0 && spent.cost + next.cost > *cap;
            cap.filter(is_over).map(|cap| format!("${cap}"))
        };
        let caps = [
            ("dailyTokenCap", tokens(self.daily_tokens, today)),
            ("dailyCostCap", cost(self.daily_cost, today)),
            ("runTokenCap", tokens(self.run_tokens, run)),
            ("runCostCap", cost(self.run_cost, run)),
        ];
        caps.into_iter().find_map(|(key, cap)| {
            Some(format!(
                "a call of up to {} tokens could pass budgetPolicy.{key} ({}), which you can raise",
                next.tokens(),
                cap?
            ))
        })
    }
}

pub(super) struct Ledger(Connection);

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

impl Ledger {
    pub fn open(file: &Path) -> anyhow::Result<Ledger> {
        std::fs::create_dir_all(file.parent().unwrap_or(file))?;
        let db = Connection::open(file)?;
        db.busy_timeout(Duration::from_secs(10))?;
        db.execute_batch(SCHEMA)?;
        Ok(Ledger(db))
    }

    pub fn today(&self) -> Result<Usage> {
        let sql = "SELECT total(calls), total(input), total(output), total(cost), total(unpriced)
                   FROM usage WHERE day = date()";
        self.0.query_row(sql, [], |row| {
            let count = |at: usize| row.get(at).map(|total: f64| total as i64);
            Ok(Usage {
                calls: count(0)?,
                input_tokens: count(1)?,
                output_tokens: count(2)?,
                cost: row.get(3)?,
                unpriced_tokens: count(4)?,
            })
        })
    }

    /// Books `most` before a call, so that calls at the same time cannot pass a cap together.
    /// Returns the day that it is booked on, or why it is refused.
    pub fn reserve(
        &self,
        route: &str,
        most: Usage,
        run: Usage,
        caps: &Caps,
    ) -> Result<Result<String, String>> {
        let write = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        if let Some(refusal) = caps.refusal(run, self.today()?, most) {
            return Ok(Err(refusal));
        }
        let day: String = self.0.query_row("SELECT date()", [], |row| row.get(0))?;
        self.book(&day, route, most)?;
        write.commit().map(|()| Ok(day))
    }

    pub fn book(&self, day: &str, route: &str, usage: Usage) -> Result<()> {
        let Usage { calls, input_tokens, output_tokens, cost, unpriced_tokens } = usage;
        let sql = "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
                   calls = calls + ?3, input = input + ?4, output = output + ?5, cost = cost + ?6,
                   unpriced = unpriced + ?7";
        let values = params![day, route, calls, input_tokens, output_tokens, cost, unpriced_tokens];
        self.0.execute(sql, values).map(drop)
    }

    pub fn cooldown(&self, route: &str) -> Result<Option<Cooldown>> {
        let sql = "SELECT until, failures, is_asked, is_down, timeout, message FROM rests WHERE route = ?";
        let cooldown = self.0.query_row(sql, [route], |row| {
            let (until, failures, is_asked, is_down, timeout, message) = row.try_into()?;
            let timeout = Option::map(timeout, Duration::from_millis);
            let left = Duration::from_millis(until).saturating_sub(now());
            Ok(Cooldown { left, is_asked, is_down, timeout, message, failures })
        });
        cooldown.optional()
    }

    /// Each cooldown in a row is twice as long, unless the provider says how long.
    pub fn begin_cooldown(&self, route: &str, fault: &Fault) -> Result<()> {
        let last = self.cooldown(route)?;
        let is_asked = fault.retry_after.is_some();
        // Calls that fail together are one failure, and none cuts short what the provider asked for.
        if last.as_ref().is_some_and(|last| {
            let outlasts = last.timeout.is_none() || last.timeout == fault.timeout;
            last.left > fault.retry_after.unwrap_or_default()
                && (last.is_asked || (outlasts && !is_asked))
        }) {
            return Ok(());
        }
        let failures = last.map_or(0, |last| last.failures);
        let backoff = LONGEST_REST.min(FIRST_REST * 2u32.pow(failures.min(10)));
        let until = (now() + fault.retry_after.unwrap_or(backoff)).as_millis() as u64 + 1;
        let (is_down, timeout) =
            (fault.is_silence(), fault.timeout.map(|limit| limit.as_millis() as u64));
        let failures = failures + u32::from(!is_asked);
        let values = params![route, until, failures, is_asked, is_down, timeout, fault.message];
        self.0
            .execute("INSERT OR REPLACE INTO rests VALUES (?, ?, ?, ?, ?, ?, ?)", values)
            .map(drop)
    }

    /// One that the provider asked for runs to its end.
    pub fn end_cooldown(&self, route: &str) -> Result<()> {
        let sql = "DELETE FROM rests WHERE route = ? AND NOT (is_asked AND until > ?)";
        self.0.execute(sql, params![route, now().as_millis() as u64]).map(drop)
    }
}
