//! When a cron expression is due in a time zone.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::TimeZone;
use shared::api::DueTime;
use shared::{Refusal, Timestamp, limits};

const TIMES_SHOWN: usize = 3;

pub(super) struct Timing {
    cron: Cron,
    zone: TimeZone,
}

impl Timing {
    pub fn read(cron: &str, zone: &str) -> Result<Self, Refusal> {
        limits::name("cron", cron)?;
        limits::name("zone", zone)?;
        // As cron itself has it: a time of day that the clocks skip or repeat is due once.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard);
        let parser = parser.seconds(Seconds::Disallowed).year(Year::Disallowed).build();
        let unreadable = |problem| {
            Refusal::invalid(format!(
                "{cron:?} is not a cron expression ({problem}). Write minute, hour, day, month and weekday, \
                 such as 0 6 * * 1 for Mondays at 06:00."
            ))
        };
        let unknown = |_| {
            Refusal::invalid(format!("The server knows no time zone {zone:?}. Name one such as Europe/Berlin or UTC."))
        };
        Ok(Self { cron: parser.parse(cron).map_err(unreadable)?, zone: TimeZone::get(zone).map_err(unknown)? })
    }

    /// As [`Self::read`], for one that is to run from `now` on.
    pub fn read_new(cron: &str, zone: &str, now: Timestamp) -> Result<Self, Refusal> {
        let timing = Self::read(cron, zone)?;
        match timing.due_after(now) {
            Some(_) => Ok(timing),
            None => Err(Refusal::invalid(format!("{cron:?} is never due. Check its day and month."))),
        }
    }

    pub fn due_after(&self, time: Timestamp) -> Option<DueTime> {
        let from = jiff::Timestamp::from_second(time.0.div_euclid(1000)).ok()?.to_zoned_datetime(self.zone.clone());
        let due = self.cron.find_next_occurrence(&from, false).ok()?;
        let local = due.strftime("%a %-d %b %Y, %H:%M %Z").to_string();
        Some(DueTime { at: Timestamp(due.timestamp().as_millisecond()), local })
    }

    pub fn next_few(&self, time: Timestamp) -> Vec<DueTime> {
        std::iter::successors(self.due_after(time), |last| self.due_after(last.at)).take(TIMES_SHOWN).collect()
    }

    pub fn words(&self) -> String {
        format!("{} ({})", self.cron.describe().trim_end_matches('.'), self.zone.iana_name().unwrap_or("UTC"))
    }
}
