//! Lengths of time, and when something is next due.

use std::time::Duration;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Milliseconds;

const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);

/// Seconds, or text such as 500ms, 5s or 1h 30m.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "seconds, or a length of time such as 5s")]
pub enum Span {
    Seconds(f64),
    Text(String),
}

impl Span {
    pub(crate) fn checked(&self) -> Result<Milliseconds, String> {
        let length = match self {
            Span::Seconds(seconds) => Duration::try_from_secs_f64(*seconds).ok(),
            Span::Text(text) => {
                text.parse::<SignedDuration>().ok().and_then(|length| length.try_into().ok())
            }
        };
        let length = length.filter(|length| *length <= LONGEST);
        length.map(|length| length.as_millis() as Milliseconds).ok_or(
            "give a length of time such as 500ms, 5s, 10m or 48h, of at most ten years".to_owned(),
        )
    }

    pub fn milliseconds(&self) -> Milliseconds {
        self.checked().unwrap_or_default()
    }
}

pub enum Schedule {
    After(Milliseconds),
    At(Milliseconds),
    Cron(Box<Cron>),
}

/// The machine's, if it has a name.
pub fn system_zone() -> String {
    TimeZone::system().iana_name().unwrap_or_default().to_owned()
}

pub(crate) fn zone(name: &str) -> Result<TimeZone, String> {
    if name.is_empty() {
        Ok(TimeZone::UTC)
    } else {
        TimeZone::get(name)
            .map_err(|_| format!("`{name}` is no time zone; give one such as Europe/Berlin"))
    }
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Schedule, String> {
        let cron = |pattern: &str| pattern.parse().ok().map(|cron| Schedule::Cron(Box::new(cron)));
        let parsed = match text.split_once([':', '@']).unwrap_or_default() {
            ("after", length) => {
                Span::Text(length.trim().to_owned()).checked().ok().map(Schedule::After)
            }
            ("at", time) => time
                .trim()
                .parse::<Timestamp>()
                .ok()
                .map(|time| Schedule::At(time.as_millisecond().max(0) as Milliseconds)),
            ("daily", time) => time
                .parse::<jiff::civil::Time>()
                .ok()
                .and_then(|time| cron(&format!("{} {} * * *", time.minute(), time.hour()))),
            ("cron", pattern) => cron(pattern),
            _ => None,
        };
        let comes = parsed.filter(|schedule| schedule.next(0, "").is_some());
        comes.ok_or_else(|| format!("`{text}` is no schedule; write after:5s, at:2030-01-31T09:00Z, daily@09:00 or cron:0 9 * * 1"))
    }

    pub fn next(&self, now: Milliseconds, time_zone: &str) -> Option<Milliseconds> {
        match self {
            Schedule::After(length) => Some(now + length),
            Schedule::At(time) => Some(*time),
            Schedule::Cron(cron) => {
                let now = Timestamp::from_second((now / 1_000) as i64)
                    .ok()?
                    .to_zoned_datetime(zone(time_zone).ok()?);
                Some(cron.find_next_occurrence(&now, false).ok()?.timestamp().as_millisecond()
                    as Milliseconds)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daily_time_is_the_next_one_in_its_zone() {
        let at = |time: &str| time.parse::<Timestamp>().unwrap().as_millisecond() as Milliseconds;
        let daily = Schedule::parse("daily@09:00").unwrap();
        assert_eq!(daily.next(at("2030-01-31T08:59Z"), ""), Some(at("2030-01-31T09:00Z")));
        assert_eq!(daily.next(at("2030-01-31T09:00Z"), ""), Some(at("2030-02-01T09:00Z")));
        // The clocks go forward in that night.
        assert_eq!(
            daily.next(at("2030-03-30T08:30Z"), "Europe/Berlin"),
            Some(at("2030-03-31T07:00Z"))
        );
        for wrong in ["daily@25:00", "after:soon", "cron:0 0 30 2 *", "at:9", "5s"] {
            assert!(Schedule::parse(wrong).is_err(), "{wrong}");
        }
    }
}
