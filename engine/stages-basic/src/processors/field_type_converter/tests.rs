//! What strict conversion refuses, beside what lenient conversion makes of the same value.

use millrace_record::java::value_text;
use millrace_record::{Type, Value};
use millrace_stage::{Choice, Context, Form, Json, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::conversion::{Conversion, Converted};
use super::options::{FieldType, Options};

fn compile(options: &Json, lenient: bool) -> Conversion {
    let context = Context::default();
    let options = Options::from_settings(options.as_object().unwrap(), &context).unwrap();
    Conversion::compile(options, lenient, &context.environment.time_zone).unwrap()
}

fn convert(value: &Value, options: &Json, lenient: bool) -> String {
    match compile(options, lenient).apply(value) {
        Ok(Converted::To(new)) => new.as_millis().map_or_else(
            || if new.is_null() { "null".into() } else { value_text(&new, &jiff::tz::TimeZone::UTC).into() },
            |millis| millis.to_string(),
        ),
        Ok(Converted::Unchanged) => "unchanged".into(),
        Ok(Converted::Removed) => "removed".into(),
        Err(_) => "error".into(),
    }
}

#[test]
fn only_lenient_conversion_bends_a_value() {
    let to = |name: &str| json!({ "to": name });
    let cases: [(Value, Json, &str, &str); 20] = [
        ("31px".into(), to("integer"), "error", "31"),
        ("8.99".into(), to("integer"), "error", "8"),
        ("8.00".into(), to("integer"), "8", "8"),
        ("+6".into(), to("integer"), "6", "error"),
        ("2,5".into(), to("double"), "error", "25.0"),
        ("1,234,567.5".into(), to("double"), "1234567.5", "1234567.5"),
        ("4e2".into(), to("double"), "400.0", "4.0"),
        ("1E999".into(), to("double"), "error", "Infinity"),
        ("4294967299".into(), to("integer"), "error", "3"),
        ("1E30".into(), to("integer"), "error", "2147483647"),
        ("300".into(), to("byte"), "error", "44"),
        ("yes".into(), to("boolean"), "error", "false"),
        ("quartz".into(), to("char"), "error", "q"),
        ("1970-02-30".into(), to("date"), "error", "5184000000"),
        ("1970-01-02 noon".into(), to("date"), "error", "86400000"),
        ("1 250,5".into(), json!({"to": "double", "locale": "fr-FR"}), "1250.5", "1.0"),
        (99.99.into(), to("long"), "error", "99"),
        (1e300.into(), to("float"), "error", "Infinity"),
        (7.into(), to("boolean"), "error", "true"),
        (Value::ByteArray(vec![b'a', 0xff]), to("string"), "error", "a\u{fffd}"),
    ];
    for (value, options, strict, lenient) in cases {
        let got = [false, true].map(|lenient| convert(&value, &options, lenient));
        assert_eq!(got, [strict, lenient], "{value:?} with {options}");
    }
}

#[test]
fn options_mean_the_same_strict_or_lenient() {
    let cases: [(Value, Json, &str); 13] = [
        ("-2.5".into(), json!({"to": "integer", "rounding": "half_even"}), "-2"),
        (2.5.into(), json!({"to": "long", "rounding": "ceiling"}), "3"),
        ("1.005".into(), json!({"to": "decimal", "scale": 2}), "error"),
        ("1.5".into(), json!({"to": "decimal", "scale": 2}), "1.50"),
        ("-.5".into(), json!({"to": "decimal"}), "-0.5"),
        ("1E999999999".into(), json!({"to": "decimal", "scale": 2}), "error"),
        ("1'250.5".into(), json!({"to": "double", "locale": "de_CH"}), "1250.5"),
        ("90".into(), json!({"to": "datetime", "dates_as": "unix_seconds"}), "90000"),
        (90.into(), json!({"to": "datetime", "dates_as": "unix_milliseconds"}), "90"),
        (Value::DateTime(-1), json!({"to": "string", "dates_as": "unix_seconds"}), "-1"),
        ("".into(), json!({"empty_text": "null"}), "null"),
        ("".into(), json!({"empty_text": "remove"}), "removed"),
        ("".into(), json!({"empty_text": "leave"}), "unchanged"),
    ];
    for (value, options, expected) in cases {
        let got = [false, true].map(|lenient| convert(&value, &options, lenient));
        assert_eq!(got, [expected; 2], "{value:?} with {options}");
    }
}

#[test]
fn a_number_or_date_that_could_be_misread_names_the_cause() {
    let number = |locale: &str| json!({"to": "double", "locale": locale});
    let date = |pattern: &str| json!({"to": "date", "date_format": pattern});
    let refused = [
        ("7,5", number(""), "decimal comma"),
        ("1.234,56", number(""), "decimal comma"),
        ("1,234", number(""), "thousands or decimals"),
        ("0,125", number("en-US"), "decimal comma"),
        ("7.5", number("de-DE"), "decimal point"),
        ("1 234,5", number(""), "fr-FR"),
        ("01/02/2024", date("yyyy-MM-dd"), "not a date of the form `yyyy-MM-dd`"),
        ("01/02/2024", date("yyyy/MM/dd"), "no such date"),
        ("13/02/2024", date("MM/dd/yyyy"), "order of day"),
        ("01/02/24", date("dd/MM/yyyy"), "year is short"),
    ];
    for (text, options, cause) in refused {
        let reason = compile(&options, false).apply(&text.into()).err().unwrap_or_default();
        assert!(reason.contains(cause), "{text}: {reason}");
    }
    let read =
        [("7,5", "de", "7.5"), ("1.234,56", "de", "1234.56"), ("1,234", "de", "1.234"), ("1,234", "en", "1234.0")];
    for (text, locale, expected) in read {
        assert_eq!(convert(&text.into(), &number(locale), false), expected);
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    prop_oneof![
        "[-+0-9.,Ee é]{0,24}".prop_map(Value::from),
        any::<i64>().prop_map(Value::Long),
        any::<i64>().prop_map(Value::DateTime),
        any::<u64>().prop_map(|bits| Value::Double(f64::from_bits(bits))),
        any::<bool>().prop_map(Value::Boolean),
        any::<Vec<u8>>().prop_map(Value::ByteArray),
        proptest::sample::select(Type::ALL).prop_map(Value::Null),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_gets_the_type_or_a_reason(value in any_value(), lenient: bool) {
        for &(choice, name, _) in FieldType::OPTIONS {
            match compile(&json!({ "to": name }), lenient).apply(&value) {
                Ok(Converted::To(new)) => prop_assert_eq!(new.value_type(), Type::from(choice)),
                Ok(_) => prop_assert_eq!(value.value_type(), Type::from(choice)),
                Err(reason) => prop_assert!(!reason.is_empty()),
            }
        }
    }
}
