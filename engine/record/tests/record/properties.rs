//! No input makes a parser or a function panic, and what is printed reads back.

use std::fmt::Debug;

use jiff::tz::TimeZone;
use millrace_model::Scope;
use millrace_model::expression::Template;
use millrace_record::expression::{self, Context, Environment, Expression};
use millrace_record::java::{self, DatePattern, Regex, ZonedPattern};
use millrace_record::{FieldPath, PathPattern, Record, Step, Type, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::{lenient, path, record, value};

fn check<T: Debug>(cases: u32, inputs: impl Strategy<Value = T>, property: impl Fn(T)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let run = TestRunner::new(config).run(&inputs, |input| {
        property(input);
        Ok(())
    });
    run.unwrap();
}

/// Text of the pieces that a grammar knows, which gets much further into a parser than random characters do.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let known = select(pieces.split(' ').chain([" ", "é", "🔑"]).collect::<Vec<_>>()).prop_map(str::to_owned);
    vec(prop_oneof![20 => known, 1 => any::<char>().prop_map(String::from)], 0..most).prop_map(|parts| parts.concat())
}

#[test]
fn an_expression_is_evaluated_or_refused_with_a_span_in_its_text() {
    let pieces =
        r#"${ } ( ) [ ] ' " \ . , ? : - + * / % < == && ! empty 0 1 1e 9223372036854775807 null NULL size('a')"#;
    check(3000, soup(pieces, 8), |inside| {
        let text = format!("${{{inside}}}");
        match Expression::compile(&text, &lenient(), Scope::Start) {
            Ok(expression) => {
                assert!(Template::parse(&text).unwrap().as_literal().is_none());
                assert_eq!(
                    expression.text_in(Context::start()).is_ok(),
                    expression.evaluate_in(Context::start()).is_ok()
                );
            }
            Err(error) => assert!(text.get(error.span).is_some()),
        }
    });
}

#[test]
fn no_value_makes_a_function_or_an_operator_panic() {
    let mut awkward = vec![Value::Null(Type::Map), Value::Char('é'), Value::Byte(i8::MIN), Value::ByteArray(vec![255])];
    awkward.extend([i64::MIN, -1, 0, 2, i64::MAX].into_iter().flat_map(|n| [Value::Long(n), Value::Date(n)]));
    awkward.extend([f64::NAN, f64::INFINITY, 1e300].map(Value::Double));
    awkward.extend(
        ["", "é🔑.", "/", "UTF-16", "CST", "G y Y w D z", r"$1\u%&#", "1E-9000", "9-9-9 9:9:9"].map(Value::from),
    );
    awkward.extend([json!([[], null]), json!({"a": {}}), json!({"$decimal": "-1E+30"}), json!(true)].iter().map(value));

    let argument = |index: usize| format!("record:value('[{index}]')");
    let calls = expression::functions().into_iter().map(|function| {
        let arguments: Vec<_> = (0..function.parameters.len()).map(argument).collect();
        (format!("${{{}({})}}", function.name, arguments.join(", ")), function.scope)
    });
    let operators = ["+", "-", "*", "/", "%", "==", "<", "+ -"]
        .map(|operator| (format!("${{{} {operator} {}}}", argument(0), argument(1)), Scope::Start));
    let compiled: Vec<_> = (calls.chain(operators))
        .flat_map(|(text, scope)| {
            let scope = if scope == Scope::Start { Scope::Record } else { scope };
            [lenient(), Environment::default()]
                .map(|environment| Expression::compile(&text, &environment, scope).unwrap())
        })
        .collect();
    let (field, zone) = (path("[0]"), TimeZone::UTC);
    check(1000, vec(select(awkward), 3), |arguments| {
        let input = Record::new(arguments);
        for expression in &compiled {
            if let Err(error) = expression.text_in(Context::field(&input, &field).at(i64::MIN, &zone)) {
                assert!(!error.to_string().is_empty(), "{}", expression.text());
            }
        }
    });
}

#[test]
fn a_listed_path_reads_back() {
    let step = prop_oneof![
        soup(r#"a ' " \ / [ ] * ${"#, 6).prop_map(|name| Step::Key(name.into())),
        any::<usize>().prop_map(Step::Index),
    ];
    check(2000, vec(step, 0..4), |steps| {
        let original = FieldPath::from(steps.as_slice());
        assert_eq!(FieldPath::parse(&original.to_string()), Ok(original));
    });
}

#[test]
fn a_pattern_matches_only_fields_that_exist() {
    let subject = record(json!({"a": [{"a": 1}], "é": 2}));
    check(1500, soup(r#"/ /a /* [ ] [0] [*] ' " \ ? ( | . [${true}] ${"#, 6), |text| {
        let Ok(pattern) = PathPattern::compile(&format!("/{text}"), &lenient()) else { return };
        let all_exist = pattern.matches(&subject).unwrap().iter().all(|found| subject.get(found).is_some());
        assert!(all_exist || pattern.as_path().is_some());
    });
}

#[test]
fn a_whole_match_is_also_found_by_searching() {
    let pieces = r"a a b ( ) (? (?<n> (?= (?<= (?i) (?m) [ ] [^ - && { } {2} * + ? | . ^ $ \ \1 \Q \E \p \x \u \0 \d";
    check(
        1500,
        (soup(pieces, 6), soup("a b 1 \n", 4), soup(r"$ $0 $1 ${ n } \", 3)),
        |(pattern, text, replacement)| {
            let Ok(regex) = Regex::compile(&pattern) else { return };
            let found = regex.find(&text).unwrap().is_some();
            assert!(found || !regex.matches(&text).unwrap());
            let replaced = regex.replace_all(&text, &replacement, 1000);
            assert!(found || replaced.unwrap() == text);
        },
    );
}

#[test]
fn what_is_read_strictly_is_read_the_same_leniently() {
    let zone = java::time_zone("Europe/Paris").unwrap();
    let patterns = soup("y yy Y M MMM d D w W F E u H h a S n z Z X VV G - ' [ ]", 4);
    let texts = soup("1 12 0 - + : 99999999 2147483647 Jan Mon PM BC GMT Z UTC", 5);
    check(5000, (patterns, texts, any::<i64>()), |(pattern, text, millis)| {
        if let Ok(zoned) = ZonedPattern::compile(&pattern) {
            assert!(zoned.parse(&text).is_err() || zoned.has_zone());
        }
        let Ok(pattern) = DatePattern::compile(&pattern) else { return };
        for text in [text, pattern.format(millis, &zone).into()] {
            let (strict, lenient) = (pattern.parse(&text, &zone, false), pattern.parse(&text, &zone, true));
            assert!(strict.is_err() || strict == lenient);
        }
    });
}

#[test]
fn a_written_date_reads_back() {
    let pattern = DatePattern::compile("G yyyy-MM-dd EEE HH:mm:ss.SSS XXX").unwrap();
    let zone = java::time_zone("America/New_York").unwrap();
    check(2000, -100_000_000_000_000..300_000_000_000_000_i64, |millis| {
        assert_eq!(pattern.parse(&pattern.format(millis, &zone), &TimeZone::UTC, false), Ok(millis));
    });
}
