use ReportPeriod::*;

use super::*;

fn at(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

fn fixed(from: &str, to: &str) -> ReportPeriod {
    Fixed { from: from.to_owned(), to: to.to_owned() }
}

#[test]
fn periods_go_by_the_zones_clocks() {
    // The Monday after the clocks went forward.
    let (berlin, time) = (Calendar::new("Europe/Berlin").unwrap(), at("2026-03-30T00:07+02:00"));
    for (period, anchor, from, to) in [
        (Today, Anchor::Now(time), "2026-03-30T00:00+02:00", "2026-03-31T00:00+02:00"),
        (Yesterday, Anchor::Now(time), "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00"),
        (LastDays { count: 3 }, Anchor::Now(time), "2026-03-27T00:00+01:00", "2026-03-30T00:00+02:00"),
        (LastWeek, Anchor::Now(time), "2026-03-23T00:00+01:00", "2026-03-30T00:00+02:00"),
        (LastMonth, Anchor::Now(time), "2026-02-01T00:00+01:00", "2026-03-01T00:00+01:00"),
        (LastHours { count: 2 }, Anchor::Now(time), "2026-03-29T22:15+02:00", "2026-03-30T00:15+02:00"),
        (LastHours { count: 2 }, Anchor::Due(time), "2026-03-29T22:00+02:00", "2026-03-30T00:00+02:00"),
        (fixed("2026-01-05", "2026-07-01T09:45"), Anchor::Now(time), "2026-01-04T23:00Z", "2026-07-01T07:45Z"),
    ] {
        assert_eq!(berlin.span(&period, anchor).unwrap(), Span { from: at(from), to: at(to) }, "{period}");
    }
}

#[test]
fn each_report_of_a_schedule_begins_where_the_last_one_ended() {
    let mut random = fastrand::Rng::with_seed(9);
    // Among them are offsets of 45 minutes, a change by half an hour, and days without a midnight.
    for zone in ["UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "America/Havana"]
    {
        let calendar = Calendar::new(zone).unwrap();
        for (period, interval) in [
            (LastHours { count: 6 }, 6.hours()),
            (Today, 1.day()),
            (Yesterday, 1.day()),
            (LastDays { count: 5 }, 5.days()),
            (LastWeek, 1.week()),
            (LastMonth, 1.month()),
        ] {
            let first = calendar.zoned(at("2026-01-02T00:00Z") + random.i64(0..20 * DAY_MILLIS));
            let first = first.unwrap();
            let due = |number: i64| Anchor::Due((&first + interval * number).timestamp().as_millisecond());
            let spans: Vec<_> = (0..400).map(|number| calendar.span(&period, due(number)).unwrap()).collect();
            for pair in spans.windows(2) {
                assert!(pair[0].from < pair[0].to && pair[0].to == pair[1].from, "{period} in {zone}: {pair:?}");
                assert_eq!(slot_of(pair[0].to), pair[0].to);
            }
        }
    }
}
