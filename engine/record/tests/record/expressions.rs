//! The language: operators, coercion, parameters, scopes and leniency.

use std::sync::Arc;

use millrace_model::Scope;
use millrace_record::expression::{self, Context, Environment, Expression};
use millrace_record::{Record, Type, Value, java};
use serde_json::{Value as Json, json};

use crate::{lenient, record, text};

fn with_parameters(parameters: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Environment {
    let parameters = parameters.into_iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Environment { parameters: Arc::new(parameters.collect()), ..Environment::default() }
}

/// A case expects a value and its type, or null for an error.
#[test]
fn gives_data_collectors_results() {
    let cases: Vec<Json> = include_str!("expressions.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert!(cases.len() > 90);
    for case in cases {
        let compiled = Expression::compile(case["expression"].as_str().unwrap(), &lenient(), Scope::Record);
        let result = compiled.ok().and_then(|expression| expression.evaluate(&record(case["input"].clone())).ok());
        let preview = result.map(|value| Record::new(value).to_preview());
        assert_eq!(json!(preview.map(|preview| (preview.value, preview.types["/"].clone()))), case["expect"], "{case}");
    }
}

#[test]
fn only_a_lenient_environment_bends_data() {
    let input = record(json!({"price": {"$decimal": "1.50"}}));
    for (expression, bent, strict) in [
        ("${9223372036854775807 + 1}", "-9223372036854775808", Err("too large")),
        ("${-(-9223372036854775807 - 1)}", "-9223372036854775808", Err("too large")),
        ("${math:round(1e30)}", "9223372036854775807", Err("too large")),
        ("${time:extractDateFromString('02-30', 'MM-dd')}", "Mon Mar 02 00:00:00 UTC 1970", Err("no such date")),
        ("${time:createDateFromStringTZ('soon', 'UTC', 'yyyy')}", "", Err("not a date")),
        ("${base64:decodeString('a!Gk=', 'UTF-8')}", "hi", Err("Expected base64")),
        ("${false && str:matches('a', '(')}", "false", Err("not a regular expression")),
        ("${record:value('/price') == 1.5}", "false", Ok("true")),
        ("${record:value('/price') + 0.1}", "1.6000000000000000055511151231257827021181583404541015625", Ok("1.60")),
    ] {
        assert_eq!(text(expression, &lenient(), &input).as_deref(), Ok(bent), "{expression}");
        match (text(expression, &Environment::default(), &input), strict) {
            (Err(message), Err(reason)) => assert!(message.contains(reason), "{message}"),
            (actual, _) => assert_eq!(actual.as_deref().ok(), Some(strict.unwrap_or("an error")), "{expression}"),
        }
    }
}

#[test]
fn decimals_keep_javas_scales() {
    let input = record(json!({"a": {"$decimal": "-10.00"}}));
    let compute = |tail: &str| text(&format!("${{record:value('/a') {tail}}}"), &lenient(), &input);
    for (tail, expected) in [
        ("* '1.0'", "-10.000"),
        ("+ '0.000'", "-10.000"),
        ("- -10", "0.00"),
        ("/ 6", "-1.67"),
        ("/ '-0.3'", "33.33"),
        ("/ '4E+2'", "-0.03"),
        ("% 3", "-1.0"),
        ("* 100.0", "-1000.00"),
        ("< -9.5", "true"),
    ] {
        assert_eq!(compute(tail).as_deref(), Ok(expected), "{tail}");
    }
    assert!(compute("/ 0").unwrap_err().contains("by zero"));
    assert!(compute("+ '1E999999999'").unwrap_err().contains("places"));
}

#[test]
fn items_open_with_or_without_value() {
    let input = record(json!({"l": [{"value": 7}], "m": {"value": 1}}));
    let expression = "${record:value('/l')[0].value['value'].value + record:value('/m').value} \
        ${record:value('/l')[0].type} [${record:value('/l')[5].value}] ${str:split('a b', ' ')[1]}";
    assert_eq!(text(expression, &lenient(), &input).as_deref(), Ok("8 MAP [] b"));
}

#[test]
fn results_take_the_types_of_fields() {
    let evaluate = |expression: &str, input: Value| {
        Expression::compile(expression, &lenient(), Scope::Record).unwrap().evaluate(&Record::new(input)).unwrap()
    };
    assert_eq!(evaluate("${record:value('/')}", Value::Date(5)), Value::DateTime(5));
    assert_eq!(evaluate("${record:value('/')}", Value::Null(Type::Long)), Value::NULL);
    assert_eq!(evaluate("${true ? emptyMap() : 1}", Value::NULL).value_type(), Type::Map);
    assert_eq!(evaluate("", Value::NULL), "".into());
}

#[test]
fn parameters_are_text_or_expressions() {
    let environment =
        with_parameters([("RATE", "2"), ("DOUBLED", "${record:value('/a') * RATE}"), ("X", "${DOUBLED}!")]);
    assert_eq!(text("${RATE + 1} ${X}", &environment, &record(json!({"a": 4}))).as_deref(), Ok("3 8!"));
}

#[test]
fn parameters_cannot_loop_or_grow_without_end() {
    let refusal = |environment| Expression::compile("${P0}", &environment, Scope::Start).unwrap_err().to_string();
    let chained = |count, value: fn(usize) -> String| {
        with_parameters((0..count).map(|n| (format!("P{n}"), value(n + 1))).chain([(format!("P{count}"), "1".into())]))
    };
    assert!(refusal(with_parameters([("P0", "${P1}"), ("P1", "${P0}")])).contains("depends on itself"));
    assert!(refusal(chained(40, |next| format!("${{P{next} + P{next}}}"))).contains("too large"));
    assert!(refusal(chained(5000, |next| format!("${{P{next}}}"))).contains("too large"));
}

#[test]
fn the_deepest_expression_fits_the_stack() {
    let deep = format!("${{{}record:value('/'){}}}", "str:trim(".repeat(98), ")".repeat(98));
    assert_eq!(text(&deep, &lenient(), &Record::new(" a ")).as_deref(), Ok("a"));
}

#[test]
fn faults_are_found_before_the_first_record() {
    for (expression, scope, fault, advice) in [
        ("a ${1 + NOPE}", Scope::Record, "NOPE", "no parameter named NOPE"),
        ("${str:toupper('a')}", Scope::Record, "str:toupper('a')", "Write str:toUpper"),
        ("${sdc:authToken()}", Scope::Record, "sdc:authToken()", "does not support"),
        ("${str:trim()}", Scope::Record, "str:trim()", "str:trim(text)"),
        ("${record:value('a')}", Scope::Record, "'a'", "`/a`"),
        ("${record:id()}", Scope::Start, "record:id()", "where there is a record"),
        ("${YYYY()}", Scope::Record, "YYYY()", "template"),
        ("${f:name()}", Scope::PathTemplate, "f:name()", "on a field"),
    ] {
        let error = Expression::compile(expression, &Environment::default(), scope).unwrap_err();
        assert_eq!(&expression[error.span], fault);
        assert!(error.message.contains(advice), "{}", error.message);
    }
}

#[test]
fn every_constant_works_where_the_catalog_says() {
    let at_start = |text: &str| Expression::compile(text, &lenient(), Scope::Start).unwrap().text_in(Context::start());
    for constant in expression::constants() {
        for scope in [Scope::Start, Scope::Record, Scope::PathTemplate, Scope::Field, Scope::Aggregation] {
            let compiled = Expression::compile(&format!("${{{}}}", constant.name), &lenient(), scope);
            assert_eq!(compiled.is_ok(), constant.only_in.is_none_or(|only| only == scope), "{constant:?} {scope:?}");
        }
    }
    let parameters = [("WAIT".to_owned(), "${2 * MINUTES}".to_owned())].into_iter().collect();
    let environment = Environment { parameters: std::sync::Arc::new(parameters), ..lenient() };
    assert_eq!(crate::text("${WAIT}", &environment, &Record::new(1)).unwrap(), "120");
    assert_eq!(at_start("${2 * HOURS} ${MB}").unwrap(), "7200 1000000");
}

#[test]
fn a_path_template_shows_its_time_in_its_zone() {
    let compile = |text| Expression::compile(text, &lenient(), Scope::PathTemplate).unwrap();
    let zone = java::time_zone("Asia/Kolkata").unwrap();
    let context = Context::start().at(1_563_807_845_067, &zone);
    let template = compile("${YYYY()}/${YY()}-${MM()}-${DD()} ${hh()}:${mm()}:${ss()}.${SSS()} ${every(15, mm())}");
    assert_eq!(template.text_in(context).unwrap(), "2019/19-07-22 20:34:05.067 30");
    assert!(compile("${every(7, hh())}").text_in(context).is_err());

    let reads = |e: Expression| [e.depends_on_record(), e.depends_on_time(), e.varies()];
    assert_eq!(reads(template), [false, true, false]);
    assert_eq!(reads(compile("${record:id()}")), [true, false, false]);
    assert_eq!(reads(compile("${uuid()}")), [false, false, true]);
}
