//! Tests of regular expressions.

use super::*;
use crate::java::assert_agrees_with_java;

#[test]
fn matches_and_replaces_as_java_does() {
    assert_agrees_with_java(include_str!("cases.jsonl"), |case| {
        let (regex, text) = (Regex::compile(case[0])?, case[1]);
        Ok(format!("{} {}", regex.matches(text)?, regex.replace_all(text, case[2], 1000)?))
    });
}

#[test]
fn groups_are_byte_ranges() {
    let regex = Regex::compile("(é)(x)?(b)").unwrap();
    assert_eq!(regex.match_groups("éb"), Ok(Some(vec![Some(0..3), Some(0..2), None, Some(2..3)])));
    assert_eq!(regex.match_groups("aéb"), Ok(None));
    assert_eq!(regex.find("aéb").unwrap().unwrap()[0], Some(1..4));
}

#[test]
fn runaway_work_is_refused() {
    assert!(Regex::compile(&"(".repeat(10_000)).unwrap_err().to_string().contains("nested"));
    assert!(Regex::compile(&"[".repeat(10_000)).unwrap_err().to_string().contains("nested"));
    assert!(Regex::compile("a").unwrap().replace_all("aaaa", "$0$0", 7).unwrap_err().to_string().contains("longer"));
    assert_eq!(Regex::compile("(a+)+$").unwrap().find(&format!("{}b", "a".repeat(100))), Ok(None));
}
