//! Which of a schedule's triggers have come, and which of those are to fire.

use millrace_protocol::{MAX_MISSED_TRIGGERS, MissedPolicy};

use super::timetable::Timetable;

/// A trigger that no hub has found by then was missed.
const GRACE_MILLIS: i64 = 60_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Paused,
    NoHub,
}

impl Lapse {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Paused => "the schedule was paused",
            Self::NoHub => "no hub was at work",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    OnTime,
    /// It was missed, and fires now.
    Late(Lapse),
    /// It was missed, and fires when its job or sequence is free.
    InTurn(Lapse),
    Missed(Lapse),
    /// It stands for itself and all that came before the next in the list, of which there were too many.
    MissedWithOthers(Lapse),
}

/// The triggers from `first` until `now`, oldest first. Those until `resumed_at` fell in a pause.
pub fn arrears(table: &Timetable, policy: MissedPolicy, first: i64, resumed_at: i64, now: i64) -> Vec<(i64, Fate)> {
    let (later, has_gap) = table.latest(first, now, MAX_MISSED_TRIGGERS);
    let (last, is_surplus) = (later.last().copied().unwrap_or(first), later.len() == MAX_MISSED_TRIGGERS);
    let fate = |due: i64| {
        let lapse = if due <= resumed_at { Lapse::Paused } else { Lapse::NoHub };
        match policy {
            _ if lapse == Lapse::NoHub && now - due < GRACE_MILLIS => Fate::OnTime,
            _ if due == first && has_gap => Fate::MissedWithOthers(lapse),
            MissedPolicy::RunOnce if due == last => Fate::Late(lapse),
            MissedPolicy::RunAll if due != first || !is_surplus => Fate::InTurn(lapse),
            _ => Fate::Missed(lapse),
        }
    };
    std::iter::once(first).chain(later).map(|due| (due, fate(due))).collect()
}

#[cfg(test)]
mod tests {
    use millrace_protocol::MissedPolicy::{Ignore, RunAll, RunOnce};
    use millrace_protocol::{CronDialect, Timing};

    use super::Fate::{InTurn, Late, Missed, MissedWithOthers, OnTime};
    use super::Lapse::{NoHub, Paused};
    use super::*;

    const HOUR: i64 = 3_600_000;

    /// Of an hourly schedule that was first due at one o'clock.
    fn fates(policy: MissedPolicy, resumed_at: i64, now: i64) -> Vec<Fate> {
        let (cron, time_zone) = ("@hourly".to_owned(), "UTC".to_owned());
        let timing = Timing { cron, dialect: CronDialect::Standard, time_zone, from: None, until: None };
        let all = arrears(&Timetable::new(&timing).unwrap(), policy, HOUR, resumed_at, now);
        all.into_iter().map(|(_, fate)| fate).collect()
    }

    #[test]
    fn a_trigger_is_missed_after_a_minute_or_in_a_pause() {
        assert_eq!(fates(Ignore, 0, HOUR + 59_999), [OnTime]);
        assert_eq!(fates(Ignore, 0, HOUR + 60_000), [Missed(NoHub)]);
        assert_eq!(fates(Ignore, HOUR + 1, HOUR + 2), [Missed(Paused)]);
    }

    #[test]
    fn the_policy_says_which_missed_triggers_fire() {
        let now = 2 * HOUR + HOUR / 2;
        assert_eq!(fates(Ignore, 0, now), [Missed(NoHub), Missed(NoHub)]);
        assert_eq!(fates(RunOnce, 0, now), [Missed(NoHub), Late(NoHub)]);
        assert_eq!(fates(RunAll, HOUR + 1, now), [InTurn(Paused), InTurn(NoHub)]);
        assert_eq!(fates(RunOnce, 0, 2 * HOUR), [Missed(NoHub), OnTime]);
    }

    #[test]
    fn only_so_many_are_made_up_for() {
        for (hours, oldest) in [(20, InTurn(NoHub)), (21, Missed(NoHub)), (100_000, MissedWithOthers(NoHub))] {
            let fates = fates(RunAll, 0, hours * HOUR + HOUR / 2);
            assert_eq!(fates[0], oldest);
            assert_eq!(fates.iter().filter(|fate| **fate == InTurn(NoHub)).count(), MAX_MISSED_TRIGGERS);
        }
    }
}
