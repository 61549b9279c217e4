//! Tests of dates as text.

use super::*;
use crate::java::assert_agrees_with_java;

#[test]
fn writes_and_reads_as_java_does() {
    let iso = ZonedPattern::ISO_ZONED;
    assert_agrees_with_java(include_str!("cases.jsonl"), |case| {
        Ok(match *case {
            ["format", pattern, zone, millis] => {
                DatePattern::compile(pattern)?.format(millis.parse().unwrap(), &time_zone(zone)?).into()
            }
            ["parse", pattern, zone, text] => {
                DatePattern::compile(pattern)?.parse(text, &time_zone(zone)?, true)?.to_string()
            }
            ["zoned-format", pattern, text] => ZonedPattern::compile(pattern)?.format(&iso.parse(text)?).into(),
            ["zoned-parse", pattern, text] => zoned_text(&ZonedPattern::compile(pattern)?.parse(text)?).into(),
            ["iso", text] => {
                let zoned = iso.parse(text)?;
                [iso.format(&zoned), ZonedPattern::ISO_OFFSET.format(&zoned), zoned_text(&zoned)].join(" ")
            }
            _ => panic!("unknown case {case:?}"),
        })
    });
}

#[test]
fn strict_reading_refuses_what_lenient_reading_bends() {
    let zone = time_zone("America/New_York").unwrap();
    for (pattern, good, bent, reason) in [
        ("yyyy-MM-dd", "2020-02-29", "2019-02-29", "no such date"),
        ("yyyy-MM-dd", "2019-4-6 ", "2019-04-06 10:00", "left over"),
        ("yyyy-MM-dd HH:mm", "2021-11-07 01:30", "2021-03-14 02:30", "no such date"),
        ("EEE yyyy-MM-dd", "Sat 2019-04-06", "Mon 2019-04-06", "no such date"),
        ("YYYY-MM-dd", "2017-01-01", "2019-06-15", "write `y`"),
        ("hh:mm a Z", "12:30 PM +0100", "13:30 PM +0100", "no such date"),
        ("ss.SSS", "10.500", "10.5", "of the form"),
        ("ss.SSSSSS", "10.000250", "10.250000", "three digits"),
    ] {
        let pattern = DatePattern::compile(pattern).unwrap();
        assert_eq!(pattern.parse(good, &zone, false), Ok(pattern.parse(good, &zone, true).unwrap()));
        assert!(pattern.parse(bent, &zone, true).is_ok(), "{bent}");
        let message = pattern.parse(bent, &zone, false).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn strict_reading_refuses_a_pattern_that_is_nearly_always_a_slip() {
    for (pattern, text, remedy) in
        [("yyyy-mm-dd", "2024-03-15", "write `M`"), ("dd.MM. hh:mm", "15.03. 12:30", "write `H`")]
    {
        let (pattern, zone) = (DatePattern::compile(pattern).unwrap(), time_zone("UTC").unwrap());
        assert!(pattern.parse(text, &zone, true).is_ok());
        let message = pattern.parse(text, &zone, false).unwrap_err().to_string();
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn zones_go_by_javas_ids() {
    let july = 1_563_807_845_067;
    for (id, minutes) in [("CST", -300), ("EST", -300), ("IST", 330), ("GMT+2", 120), ("GMT-0330", -210), ("UTC", 0)] {
        assert_eq!(Moment::at(july, &time_zone(id).unwrap()).offset, minutes * 60, "{id}");
    }
    for id in ["+02:00", "GMT+24", "Mars/Olympus", "Etc/Unknown", ""] {
        assert!(time_zone(id).is_err(), "{id}");
    }
    assert_eq!(Moment::at(july, &zone_id("+02:00").unwrap()).offset, 7200);
    assert_eq!(date_text(1_456_790_400_000, &TimeZone::UTC), "Tue Mar 01 00:00:00 UTC 2016");
    assert!(!ZonedPattern::compile("yyyy 'X'").unwrap().has_zone());
    assert!(ZonedPattern::compile("yyyy[X]").unwrap().has_zone());
}
