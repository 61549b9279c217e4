use croner::parser::CronParser;
use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::{DateTime, date};
use millrace_protocol::CronDialect::{self, ControlHub, Standard};

use super::Cron;

fn times(cron: &Cron, from: DateTime) -> impl Iterator<Item = DateTime> {
    std::iter::successors(cron.first_from(from), |time| cron.first_from(*time + 1.minute()))
}

/// The first three from Thursday, 1 January 2026.
fn first_days(text: &str, dialect: CronDialect) -> String {
    let cron = Cron::parse(text, dialect).unwrap();
    let days = times(&cron, date(2026, 1, 1).at(0, 0, 0, 0)).take(3).map(|time| time.date().to_string());
    days.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_dialect_picks_its_own_days() {
    for (dialect, text, days) in [
        (Standard, "30 6 * * 2", "2026-01-06 2026-01-13 2026-01-20"),
        (ControlHub, "30 6 ? * 2 *", "2026-01-05 2026-01-12 2026-01-19"),
        (Standard, "0 0 * * 7", "2026-01-04 2026-01-11 2026-01-18"),
        (ControlHub, "0 0 ? * 7", "2026-01-03 2026-01-10 2026-01-17"),
        (Standard, "0 0 * * sat-sun", "2026-01-03 2026-01-04 2026-01-10"),
        (Standard, "0 0 13 * FRI", "2026-01-02 2026-01-09 2026-01-13"),
        (Standard, "0 0 */2 * FRI", "2026-01-09 2026-01-23 2026-02-13"),
        (Standard, "@monthly", "2026-01-01 2026-02-01 2026-03-01"),
        (Standard, "0 0 29 2 *", "2028-02-29 2032-02-29 2036-02-29"),
        (Standard, "0 0 30 2 *", ""),
        (ControlHub, "0 0 L * ?", "2026-01-31 2026-02-28 2026-03-31"),
        (ControlHub, "0 0 L-30 * ?", "2026-01-01 2026-03-01 2026-05-01"),
        (ControlHub, "0 0 LW * ?", "2026-01-30 2026-02-27 2026-03-31"),
        (ControlHub, "0 0 L-3W * ?", "2026-01-28 2026-02-25 2026-03-27"),
        (ControlHub, "0 0 15W * ?", "2026-01-15 2026-02-16 2026-03-16"),
        (ControlHub, "0 0 1W 8 ?", "2026-08-03 2027-08-02 2028-08-01"),
        (ControlHub, "0 0 31W 4,5 ?", "2026-05-29 2027-05-31 2028-05-31"),
        (ControlHub, "0 0 ? * 6L", "2026-01-30 2026-02-27 2026-03-27"),
        (ControlHub, "0 0 ? * L", "2026-01-03 2026-01-10 2026-01-17"),
        (ControlHub, "0 0 ? * fri#5", "2026-01-30 2026-05-29 2026-07-31"),
        (ControlHub, "0 0 ? * SAT-MON", "2026-01-03 2026-01-04 2026-01-05"),
        (ControlHub, "0 0 1 DEC-JAN ? 2030-2031", "2030-01-01 2030-12-01 2031-01-01"),
        (ControlHub, "0 0 1 JUL ? 2099", "2099-07-01"),
    ] {
        assert_eq!(first_days(text, dialect), days, "{text}");
    }
}

#[test]
fn an_error_names_the_field_at_fault() {
    for (dialect, text, fault) in [
        (Standard, "", "has 5 fields"),
        (Standard, "30 6 ? * 2 *", "This has 6."),
        (ControlHub, "0 30 6 ? * 2 *", "none for seconds"),
        (ControlHub, "0 0 2 * * ?", "begin with seconds"),
        (ControlHub, "0 0 2 ? * MON", "begin with seconds"),
        (Standard, "@reboot", "not one of @hourly"),
        (Standard, "60 * * * *", "minute field, “60” is not valid; use 0 to 59."),
        (Standard, "+5 * * * *", "minute field"),
        (Standard, "1,,2 * * * *", "minute field, a value is missing"),
        (Standard, "*/0 * * * *", "minute field, the step must be from 1 to 60"),
        (Standard, "*/90 * * * *", "minute field, the step"),
        (Standard, "0 22-2 * * *", "hour field, the range “22-2” runs backwards"),
        (Standard, "0 99999999999 * * *", "hour field"),
        (Standard, "0 0 0 * *", "day-of-month field"),
        (Standard, "0 0 L * *", "day-of-month field, ? L W and # need Control Hub’s dialect"),
        (Standard, "0 0 * MÄR *", "month field, “MÄR” is not valid; use 1 to 12, or JAN to DEC."),
        (Standard, "0 0 * * 8", "day-of-week field"),
        (ControlHub, "? 0 * * ?", "minute field"),
        (ControlHub, "0 0 1,L * ?", "day-of-month field, L and W name one day"),
        (ControlHub, "0 0 L-31 * ?", "day-of-month field, the number after L-"),
        (ControlHub, "0 0 W * ?", "day-of-month field, a value is missing"),
        (ControlHub, "0 0 ? * 0", "day-of-week field, “0” is not valid; use 1 to 7, or SUN to SAT."),
        (ControlHub, "0 0 ? * 2#6", "day-of-week field, the number after #"),
        (ControlHub, "0 0 ? * 2#1,3#1", "day-of-week field, L and # name one day"),
        (ControlHub, "0 0 1 * MON", "Put ? in one"),
        (ControlHub, "0 0 1 * ? 2100", "year field"),
    ] {
        let error = Cron::parse(text, dialect).unwrap_err();
        assert!(error.contains(fault), "{text}: {error}");
    }
}

#[test]
fn a_reading_says_what_will_happen() {
    for (dialect, text, reading) in [
        (Standard, "* * * * *", "Every minute"),
        (Standard, "*/15 9-17 * * 1-5", "Every 15 minutes of hours 9 to 17, on Monday to Friday"),
        (Standard, "*/25 * * * *", "At minutes 0, 25 and 50 of every hour"),
        (Standard, "5 */2 * * *", "At minute 5, every 2 hours from midnight"),
        (Standard, "30 6,18 * * *", "At 06:30 and 18:30, every day"),
        (Standard, "0 0 1,15 * 5", "At 00:00, on days 1 and 15 of the month, and also on Friday"),
        (Standard, "0 0 */10 * 5", "At 00:00, on days 1, 11, 21 and 31 of the month, but only on Friday"),
        (Standard, "0 0 1-31 * 5", "At 00:00, every day"),
        (ControlHub, "30 6 ? * 2 *", "At 06:30, on Monday"),
        (ControlHub, "0/30 22-2 * * ?", "Every 30 minutes of hours 0 to 2, 22 and 23"),
        (ControlHub, "0 9 ? 1-3 6#3 2030", "At 09:00, on the third Friday of the month, in January to March, in 2030"),
        (ControlHub, "0 9 LW * ?", "At 09:00, on the last weekday of the month"),
        (ControlHub, "0 9 15W * ?", "At 09:00, on the weekday nearest day 15 of the month"),
    ] {
        assert_eq!(Cron::parse(text, dialect).unwrap().reading(), reading);
    }
}

#[test]
fn no_text_causes_a_panic() {
    let pieces = ["*", "*", "?", "1", "7", "31", "0", "L", "W", "#", "-", "/", ",", "SUN", "é"];
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let mut fields = ["0", "0", "*", "*", "*"].map(str::to_owned);
        fields[random.usize(..5)] = (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for cron in [Standard, ControlHub].into_iter().flat_map(|dialect| Cron::parse(&fields.join(" "), dialect)) {
            assert!(!cron.reading().is_empty());
            cron.first_from(date(2098, 1, 1).at(0, 0, 0, 0));
            accepted += 1;
        }
    }
    assert!(accepted > 500, "{accepted}");
}

fn random_field(random: &mut Rng, first: u8, last: u8) -> String {
    let low = random.u8(first..=last);
    let (high, step) = (random.u8(low..=last), random.u8(1..6));
    match random.u8(..5) {
        0 => "*".to_owned(),
        1 => low.to_string(),
        2 => format!("{low},{high}"),
        3 => format!("{low}-{high}"),
        _ => format!("{low}-{high}/{step}"),
    }
}

#[test]
fn croner_finds_the_same_times() {
    let mut random = Rng::with_seed(2);
    for round in 0..1000 {
        let [minute, hour, month_day, month, week_day] =
            [(0, 59), (0, 23), (1, 28), (1, 12), (1, 7)].map(|(first, last)| random_field(&mut random, first, last));
        let (dialect, month_day, week_day) = match round % 9 {
            0 => (ControlHub, month_day, "?".to_owned()),
            1 => (ControlHub, "?".to_owned(), week_day),
            2 => (ControlHub, format!("{}W", random.u8(1..=28)), "?".to_owned()),
            3 => (ControlHub, ["L", "LW"][round % 2].to_owned(), "?".to_owned()),
            4 => (ControlHub, "?".to_owned(), format!("{}#{}", random.u8(1..=7), random.u8(1..=4))),
            5 => (ControlHub, "?".to_owned(), format!("{}L", random.u8(1..=7))),
            _ => (Standard, month_day, week_day),
        };
        let text = format!("{minute} {hour} {month_day} {month} {week_day}");
        let from = date(2026, 1, 1).at(0, 0, 0, 0) + random.i32(0..5_000_000).minutes();
        let theirs = CronParser::builder().alternative_weekdays(dialect == ControlHub).build().parse(&text).unwrap();
        let expected: Vec<_> = theirs.iter_from(from, croner::Direction::Forward).take(5).collect();
        let found: Vec<_> = times(&Cron::parse(&text, dialect).unwrap(), from).take(5).collect();
        assert_eq!(found, expected, "{text} from {from}");
    }
}
