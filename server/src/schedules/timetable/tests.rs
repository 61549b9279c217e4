use jiff::Timestamp;
use millrace_protocol::{CronDialect, Timing};

use super::{Timetable, zone_names};
use crate::error::Error;

const BERLIN: &str = "Europe/Berlin";
const MINUTE: i64 = 60_000;
/// When Berlin's clocks go from 02:00 to 03:00, and from 03:00 back to 02:00.
const CHANGES: [&str; 2] = ["2026-03-29T01:00Z", "2026-10-25T01:00Z"];

fn timing(cron: &str, zone: &str) -> Timing {
    Timing { cron: cron.into(), dialect: CronDialect::Standard, time_zone: zone.into(), from: None, until: None }
}

fn table(cron: &str, zone: &str) -> Timetable {
    Timetable::new(&timing(cron, zone)).unwrap()
}

fn at(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

#[track_caller]
fn assert_fires(table: &Timetable, after: &str, expected: [&str; 3]) {
    assert_eq!(table.after(at(after)).take(3).collect::<Vec<_>>(), expected.map(at));
}

#[test]
fn half_past_two_in_berlin_fires_once_on_both_days_that_the_clocks_change() {
    let table = table("30 2 * * *", BERLIN);
    assert_fires(&table, "2026-03-28T00:00Z", ["2026-03-28T01:30Z", "2026-03-29T01:00Z", "2026-03-30T00:30Z"]);
    assert_fires(&table, "2026-10-24T00:00Z", ["2026-10-24T00:30Z", "2026-10-25T00:30Z", "2026-10-26T01:30Z"]);

    let [skipped, repeated, usual] =
        ["2026-03-29T01:00Z", "2026-10-25T00:30Z", "2026-10-26T01:30Z"].map(|time| table.firing(at(time)));
    assert_eq!(skipped.local, "Sun 2026-03-29 03:00 CEST");
    assert_eq!(skipped.note.unwrap(), "The clocks skip 02:30 that day");
    assert_eq!(repeated.note.unwrap(), "02:30 comes twice that day, and this is the first");
    assert_eq!(usual.note, None);
}

#[test]
fn a_schedule_for_every_hour_keeps_its_pace_through_both_changes() {
    for (cron, first, pace) in
        [("* * * * *", 0, 1), ("*/15 * * * *", 0, 15), ("0 * * * *", 0, 60), ("30 * * * *", 30, 60)]
    {
        for change in CHANGES.map(at) {
            let start = change + (first - 180) * MINUTE;
            let expected: Vec<_> = (0..360 / pace).map(|count| start + count * pace * MINUTE).collect();
            assert_eq!(table(cron, BERLIN).after(start - 1).take(expected.len()).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn skipped_times_fire_together_and_repeated_ones_do_not_fire_again() {
    let table = table("0,30 2,3 * * *", BERLIN);
    assert_fires(&table, "2026-03-29T00:00Z", ["2026-03-29T01:00Z", "2026-03-29T01:30Z", "2026-03-30T00:00Z"]);
    assert_fires(&table, "2026-10-24T23:00Z", ["2026-10-25T00:00Z", "2026-10-25T00:30Z", "2026-10-25T02:00Z"]);
}

#[test]
fn the_rule_holds_for_odder_changes() {
    // Half an hour, midnight, and a whole day.
    let lord_howe = table("15 2 * * *", "Australia/Lord_Howe");
    assert_fires(&lord_howe, "2024-10-04T00:00Z", ["2024-10-04T15:45Z", "2024-10-05T15:30Z", "2024-10-06T15:15Z"]);
    let santiago = table("@daily", "America/Santiago");
    assert_fires(&santiago, "2024-09-07T00:00Z", ["2024-09-07T04:00Z", "2024-09-08T04:00Z", "2024-09-09T03:00Z"]);
    let samoa = table("0 12 * * *", "Pacific/Apia");
    assert_fires(&samoa, "2011-12-29T12:00Z", ["2011-12-29T22:00Z", "2011-12-30T10:00Z", "2011-12-30T22:00Z"]);
}

/// A hub may come back at any moment, such as within the hour that is repeated.
#[test]
fn the_next_firing_does_not_depend_on_when_it_is_asked_for() {
    for cron in ["30 2 * * *", "0 2 * * *", "0 3 * * *", "*/20 1-3 * * *", "30 * * * *"] {
        let table = table(cron, BERLIN);
        for change in CHANGES.map(at) {
            let all: Vec<_> = table.after(change - 1440 * MINUTE).take(60).collect();
            for now in (-12..12).flat_map(|tens| [-1, 0, 1].map(|off| change + tens * 10 * MINUTE + off)) {
                assert_eq!(table.next_after(now), all.iter().copied().find(|time| *time > now), "{cron} at {now}");
            }
        }
    }
}

#[test]
fn start_and_end_are_on_the_zones_clocks_and_both_count() {
    let (from, until) = (Some("2030-01-02T06:00".into()), Some("2030-01-03T06:00".into()));
    let table = Timetable::new(&Timing { from, until, ..timing("0 6 * * *", "Asia/Tokyo") }).unwrap();
    assert_eq!(table.after(0).collect::<Vec<_>>(), ["2030-01-01T21:00Z", "2030-01-02T21:00Z"].map(at));
}

#[test]
fn a_timing_that_cannot_fire_names_its_field() {
    let daily = timing("@daily", "UTC");
    let between =
        |from: &str, until: &str| Timing { from: Some(from.into()), until: Some(until.into()), ..daily.clone() };
    for (timing, field) in [
        (timing("0 0 30 2 *", "UTC"), "timing.cron"),
        (timing(&"1,".repeat(200), "UTC"), "timing.cron"),
        (timing("@daily", "Mars/Olympus"), "timing.time_zone"),
        (timing("@daily", "Etc/Unknown"), "timing.time_zone"),
        (timing("@daily", "localtime"), "timing.time_zone"),
        (between("tomorrow", "2031-01-01"), "timing.from"),
        (between("2030-01-01T00:00-05:00", "2031-01-01"), "timing.from"),
        (between("2030-01-01", "2029-01-01"), "timing.until"),
        (between("2030-01-01T01:00", "2030-01-01T02:00"), "timing.until"),
    ] {
        let first = Timetable::new(&timing).and_then(|table| table.first_after(0));
        assert!(matches!(&first, Err(Error::Refused(_, why)) if why.field.as_deref() == Some(field)), "{timing:?}");
    }
}

#[test]
fn the_latest_of_millions_are_found() {
    let (table, now) = (table("* * * * *", BERLIN), at("2036-01-01T00:00:30Z"));
    let last_two = ["2035-12-31T23:59Z", "2036-01-01T00:00Z"].map(at).to_vec();
    assert_eq!(table.latest(at("2026-01-01T00:00Z"), now, 2), (last_two.clone(), true));
    assert_eq!(table.latest(at("2035-12-31T23:58Z"), now, 2), (last_two, false));
}

#[test]
fn every_zone_that_is_offered_can_be_used() {
    let names = zone_names();
    assert!(names.iter().any(|name| name == BERLIN));
    for name in names {
        assert!(table("@daily", &name).next_after(at(CHANGES[0])).is_some(), "{name}");
    }
}
