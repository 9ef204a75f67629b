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

/// For a machine whose zone has neither a name nor a rule that could be passed on.
const LOCAL: &str = "local";

/// The machine's: its name, or else the rule in `TZ`, such as `CST-8`.
pub fn system_zone() -> String {
    let rule = std::env::var("TZ").ok().filter(|rule| TimeZone::posix(rule).is_ok());
    let own = TimeZone::try_system().ok();
    let unnamed = || rule.or(own.as_ref().map(|_| LOCAL.to_owned()));
    own.as_ref()
        .and_then(|own| own.iana_name().map(str::to_owned))
        .or_else(unnamed)
        .unwrap_or_default()
}

/// Whether other programs know the zone by this name.
pub fn is_named_zone(name: &str) -> bool {
    name.is_empty() || TimeZone::get(name).is_ok()
}

pub(crate) fn zone(name: &str) -> Result<TimeZone, String> {
    match name {
        "" => Ok(TimeZone::UTC),
        LOCAL => Ok(TimeZone::system()),
        // By POSIX's rule, `UTC+8` is eight hours behind, which nobody who types it means.
        _ => TimeZone::get(name)
            .or_else(|error| if is_offset(name) { Err(error) } else { TimeZone::posix(name) })
            .map_err(|_| format!("`{name}` is no time zone; give one such as Europe/Berlin")),
    }
}

fn is_offset(name: &str) -> bool {
    (name.starts_with("UTC") || name.starts_with("GMT"))
        && std::env::var("TZ").as_deref() != Ok(name)
}

/// The same times as `cron`, in the dialect that Temporal reads: seven fields from seconds to years,
/// in which a day must match both its date and its weekday.
fn explicit_patterns(cron: &Cron) -> Result<Vec<String>, String> {
    let pattern = &cron.pattern;
    if pattern.days.has_modifiers() || pattern.days_of_week.has_modifiers() {
        return Err(
            "Temporal's schedules have no `L`, `W` or `#`; use the embedded engine".to_owned()
        );
    }
    let list = |values: Vec<u16>| Vec::from_iter(values.iter().map(u16::to_string)).join(",");
    let [seconds, minutes, hours, days, months] =
        [&pattern.seconds, &pattern.minutes, &pattern.hours, &pattern.days, &pattern.months]
            .map(|field| list(field.values()));
    let weekdays = list(pattern.days_of_week.values().into_iter().map(|day| day % 7).collect());
    let years = if pattern.years.from_wildcard && pattern.years.step <= 1 {
        "*".to_owned()
    } else {
        list(pattern.years.values())
    };
    let is_either =
        !pattern.is_dom_wildcard() && !pattern.is_dow_wildcard() && !pattern.matches_dom_and_dow();
    let both =
        if is_either { vec![(&*days, "*"), ("*", &*weekdays)] } else { vec![(&*days, &*weekdays)] };
    let line = |(days, weekdays): (&str, &str)| {
        format!("{seconds} {minutes} {hours} {days} {months} {weekdays} {years}")
    };
    Ok(both.into_iter().map(line).collect())
}

impl Schedule {
    /// Patterns whose times together are this schedule's. There are none unless it is a cron pattern.
    pub fn explicit_patterns(&self) -> Result<Vec<String>, String> {
        if let Schedule::Cron(cron) = self { explicit_patterns(cron) } else { Ok(Vec::new()) }
    }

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
    fn a_pattern_keeps_its_meaning_in_seven_fields() {
        let patterns = |text: &str| Schedule::parse(text).unwrap().explicit_patterns();
        let months = "1,2,3,4,5,6,7,8,9,10,11,12";
        let daily = patterns("cron:0 0 9 * * *").unwrap();
        assert!(
            matches!(&daily[..], [one] if one.starts_with("0 0 9 1,2,3,") && one.ends_with(" *"))
        );
        assert_eq!(
            patterns("cron:30 9 13 * SUN").unwrap(),
            [format!("0 30 9 13 {months} * *"), format!("0 30 9 * {months} 0 *")]
        );
        assert!(patterns("cron:0 9 L * *").is_err() && patterns("cron:0 9 * * 5#2").is_err());
    }

    #[test]
    fn a_zone_can_be_a_posix_rule() {
        let due = Schedule::parse("daily@09:00").unwrap().next(0, "CST-8");
        assert_eq!(due, Some(3_600_000));
        assert!(zone("UTC+8").is_err());
    }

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
