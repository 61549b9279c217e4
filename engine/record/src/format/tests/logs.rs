//! The log formats.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::java::{Matcher, Regex};

fn log(syntax: Result<LogSyntax, String>, stray_lines: StrayLines) -> ReadOptions {
    reading(ReadLayout::Log(ReadLog { syntax: syntax.unwrap(), keep_original_line: false, stray_lines }))
}

fn grok(pattern: &str) -> Result<LogSyntax, String> {
    LogSyntax::grok(&[pattern.to_owned()], "ORDER [A-Z]{2}-%{INT}\nLOOP %{LOOP}")
}

#[test]
fn each_syntax_finds_its_fields() {
    let combined = r#"%h %t \"%r\" %>s %b "%{User-Agent}i" %{A}i %{B}i"#;
    for (syntax, line, expected) in [
        (
            LogSyntax::common(false),
            r#"2001:db8::7 - a@b.example [03/Mar/2017:09:41:07 -0700] "-" 408 -"#,
            json!({"clientip": "2001:db8::7", "ident": "-", "auth": "a@b.example", "verb": null, "request": null,
                "timestamp": "03/Mar/2017:09:41:07 -0700", "httpversion": null, "rawrequest": "-", "response": "408",
                "bytes": null}),
        ),
        (
            LogSyntax::apache_error(false),
            "[Fri Mar 03 09:41:07.25 2017] [core:error] [pid 4:tid 5] [client 192.0.2.4:80] gone",
            json!({"timestamp": "Fri Mar 03 09:41:07.25 2017", "module": "core", "loglevel": "error", "pid": "4",
                "tid": "5", "clientip": "192.0.2.4", "clientport": "80", "message": "gone"}),
        ),
        (
            LogSyntax::apache_custom(combined, false),
            r#"::1 [03/Mar/2017:09:41:07 +0100] "GET / HTTP/2" 200 - "A (b)" x y z"#,
            json!({"remoteHost": "::1", "requestTime": "03/Mar/2017:09:41:07 +0100", "request": "GET / HTTP/2",
                "status": "200", "bytesSent": null, "userAgent": "A (b)", "headerContent": "x", "headerContent_2": "y z"}),
        ),
        (
            LogSyntax::log4j("%d{dd MMM yyyy'T'HH} %5level (%F:%L) %X{user} 5%% %msg%n", false),
            "03 Mar 2017T09  INFO (Cart.java:31) mira 5% a b",
            json!({"timestamp": "03 Mar 2017T09", "severity": "INFO", "filename": "Cart.java", "line": "31",
                "user": "mira", "message": "a b"}),
        ),
        (
            grok("%{ORDER:order} (?:%{IP:at}|@%{WORD:at}) %{NUMBER:kg:float} %{TIMESTAMP_ISO8601:on}"),
            "> NO-7 @dock 1.5 2017-03-03T09:41:07Z",
            json!({"order": "NO-7", "at": "dock", "kg": 1.5, "on": "2017-03-03T09:41:07Z"}),
        ),
        (LogSyntax::regex(Regex::compile(r"(?<=x)(?<n>\d++)").unwrap(), &[]), "1x23", json!({"n": "23"})),
        (
            Ok(LogSyntax::CEF),
            r"host CEF:0|A\|B|P|1|9|Hit|3|msg=a b\=c cs1=r1 cs1Label=rule url=/?q=1",
            json!({"prefix": "host", "vendor": "A|B", "product": "P", "version": "1", "signature": "9", "name": "Hit",
                "severity": "3", "cefVersion": 0, "extensions": {"msg": "a b=c", "rule": "r1", "url": "/?q=1"}}),
        ),
        (
            Ok(LogSyntax::LEEF),
            "LEEF:1.0|A|P|1|9|a=1|2\tb=x y",
            json!({"vendor": "A", "product": "P", "version": "1", "eventId": "9", "leefVersion": 1.0,
                "extensions": {"a": "1|2", "b": "x y"}}),
        ),
    ] {
        assert_eq!(outcomes(&log(syntax, StrayLines::Refuse), line), json!([expected]), "{line}");
    }
}

#[test]
fn stray_lines_follow_the_policy() {
    let input = "junk\nINFO a\n\tat x\r\n\tat y\nWARN b";
    let read = |policy| outcomes(&log(LogSyntax::log4j("%p %m", false), policy), input);
    let (bad, b) = ("Malformed", json!({"severity": "WARN", "message": "b"}));
    let a = json!({"severity": "INFO", "message": "a"});
    assert_eq!(read(StrayLines::Refuse), json!([bad, a, bad, bad, b]));
    assert_eq!(read(StrayLines::Ignore), json!([bad, a, b]));
    let cut = json!({"severity": "INFO", "message": "a\n\tat x", "truncated": true});
    assert_eq!(read(StrayLines::Append(1)), json!([bad, cut, b]));
}

#[test]
fn only_a_lenient_reader_drops_the_end_of_a_line() {
    let options = ReadOptions { max_record_length: 3, ..log(grok("%{GREEDYDATA:all}"), StrayLines::Refuse) };
    assert_eq!(outcomes(&options, "éééé"), json!(["TooLong"]));
    assert_eq!(outcomes(&ReadOptions { lenient: true, ..options }, "éééé"), json!([{"all": "ééé", "truncated": true}]));
    let combined = r#"192.0.2.4 - - [03/Mar/2017:09:41:07 +0100] "GET / HTTP/1.1" 200 5 "-" "A""#;
    assert_eq!(outcomes(&log(LogSyntax::common(false), StrayLines::Refuse), combined), json!(["Malformed"]));
    assert_eq!(outcomes(&log(LogSyntax::common(true), StrayLines::Refuse), combined)[0]["bytes"], "5");
}

#[test]
fn a_pattern_that_cannot_work_says_why() {
    for (syntax, cause) in [
        (grok("%{NOPE}"), "no grok pattern named `NOPE`"),
        (grok("%{LOOP}"), "by way of itself"),
        (grok("%{INT:n:date}"), "Use `int` or `float`"),
        (LogSyntax::log4j("%q", false), "`%q` is not"),
        (LogSyntax::apache_custom("%h %", false), "ends in `%`"),
        (LogSyntax::regex(Regex::compile("(a)").unwrap(), &[("b".to_owned(), 2)]), "has only 1"),
    ] {
        let message = syntax.unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn chunks_give_what_the_reader_would() {
    let options = log(grok(r"^%{INT:n:int}$"), StrayLines::Refuse);
    let input = "1\n2\nx\n4\n5";
    let mut cut = reader(&options, input.as_bytes());
    let mut items = Vec::from_iter(cut.next());
    items.extend(cut.next_chunk(3, 100).unwrap().records());
    items.extend(cut);
    assert_eq!(items, reader(&options, input.as_bytes()).collect::<Vec<_>>());
}

fn pieces(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn any_input_is_accounted_for(
        lines in vec(pieces(&["CEF:0|a|b|c|d|e|f|", "LEEF:2|a|b|c|d|", "|", "=", "\\", " ", "\t", "é", "x9", "Label", "\r"]), 0..20),
        lenient: bool,
    ) {
        let input = [lines.join("\n").as_bytes(), b"\xFF"].concat();
        for syntax in [Ok(LogSyntax::CEF), Ok(LogSyntax::LEEF), LogSyntax::regex(Regex::compile("(é)|x").unwrap(), &[])] {
            let options = ReadOptions { lenient, max_record_length: 40, ..log(syntax, StrayLines::Append(1)) };
            let mut reader = reader(&options, &input);
            prop_assert!(reader.by_ref().count() > 0);
            prop_assert_eq!(reader.resume_point().bytes, input.len() as u64);
        }
    }

    #[test]
    fn any_layout_compiles_or_is_refused_in_words(layout in pieces(&["%", "%", "d", "X", "m", "t", "{", "}", "é", "-", "\\", "'", ">", "("])) {
        for outcome in [LogSyntax::log4j(&layout, false), LogSyntax::apache_custom(&layout, false)] {
            prop_assert!(outcome.err().is_none_or(|message| !message.contains("regular expression")));
        }
    }

    #[test]
    fn a_matcher_agrees_with_its_expression(
        pattern in pieces(&["(a)", "(b|é)", "a", "+", "*", "?", "^", "$", r"(\S)", "(?=a)"]),
        texts in vec(pieces(&["a", "b", "é", "\n"]), 8),
    ) {
        let Ok(regex) = Regex::compile(&pattern) else { return Ok(()) };
        let mut matcher = Matcher::new(&regex);
        for text in &texts {
            let Ok(expected) = regex.find(text) else { continue };
            prop_assert_eq!(matcher.find(text), Ok(expected.is_some()));
            for (number, range) in expected.into_iter().flatten().enumerate() {
                prop_assert_eq!(matcher.group(number, text), range.map(|range| &text[range]));
            }
        }
    }
}
