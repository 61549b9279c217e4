//! A test reaches no other system, and needs neither secrets nor connections.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::problems;

/// Runs `check` on a pipeline whose every address is a listener here, which then must not have been called.
fn unheard(pipeline: &str, check: impl FnOnce(&str)) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    check(&pipeline.replace("ADDRESS", &listener.local_addr().unwrap().to_string()));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn raw_lines_are_joined_by_the_origins_own_rule_with_no_network() {
    let pipeline = "
format: 1
name: Traces
stages:
- {id: tail, type: file_tail, settings: {files: [{path: nowhere/app.log}], first_line: 'E.*'}}
- {id: once, type: record_deduplicator, inputs: [tail.records]}
- {id: send, type: http_destination, inputs: [once.unique], settings: {url: 'http://ADDRESS'}}";
    let test = "input:\n  raw: |\n    E1\n     at x\n    E2\nexpect: {send: [{text: \"E1\\n at x\"}, {text: E2}]}";
    unheard(pipeline, |pipeline| {
        assert_eq!(problems(pipeline, test), "");
        assert!(problems(&pipeline.replace("E.*", ""), test).starts_with("send: expected 2 records, and got 3."));
    });
}

const ENRICHING: &str = "
format: 1
name: Enrich
parameters: {PASSWORD: SECRET-LEFT-OUT}
stages:
- {id: read, type: kafka_consumer, settings: {connection: Production, topic: orders, format: json}}
- id: price
  type: database_lookup
  inputs: [read]
  required_fields: [/item]
  settings: {url: 'postgresql://ADDRESS/shop', password: '${PASSWORD}', query: SELECT 1}
- {id: store, type: database_producer, inputs: [price], settings: {connection: 'millrace-connection:1'}}";

#[test]
fn a_lookup_answers_by_its_stand_in_and_fails_without_one() {
    let input =
        r#"input: {raw: '{"item": "pen", "shop": {"id": 1}} {"item": "set"} {"item": "ink"} {"item": "x"} {}'}"#;
    let rest = "
stand_ins:
  price:
  - {when: {item: pen}, set: {price: {$decimal: '1.50'}, shop: {open: true}}}
  - {when: {item: set}, give: [{item: cup}, {item: full}]}
  - {when: {item: ink}, error: {code: JDBC_04}}
  - {}
  store:
  - {when: {item: full}, error: {message: No room}}
  - {}
expect:
  store: [{item: pen, shop: {id: 1, open: true}, price: 1.5}, {item: cup}, {item: full}, {item: x}]
errors: [{stage: price, code: COMMON_0001}, {code: JDBC_04, record: {item: ink}}, {stage: store, message: room}]";
    unheard(ENRICHING, |pipeline| {
        assert_eq!(problems(pipeline, &format!("{input}{rest}")), "");
        assert_eq!(
            problems(pipeline, &format!("{input}\nexpect: {{store: 4}}")),
            "`price` (Database Lookup) can reach other systems, so a test does not run it. Say what it answers under \
             `stand_ins`."
        );
        let unanswered =
            problems(pipeline, &format!("{input}\nstand_ins: {{price: [{{when: {{item: pen}}}}]}}\nfails: {{}}"));
        assert!(
            unanswered.contains("fits none of its stand-in's answers") && unanswered.contains("set"),
            "{unanswered}"
        );
    });
}

#[test]
fn only_stages_that_stay_within_the_engine_are_run() {
    let stages = crate::stages::all();
    let is_run = |stage_type| stages.iter().any(|it| it.definition.stage_type == stage_type && it.is_self_contained);
    assert!(!["local_fs", "python_evaluator", "groovy_evaluator", "shell"].into_iter().any(is_run));
    for entry in stages.iter().filter(|entry| entry.is_self_contained) {
        assert!(entry.connection.is_none(), "{} has a connection", entry.definition.stage_type);
    }
}

#[test]
fn what_cannot_be_tested_says_why() {
    let test = "input: {raw: x}\nexpect: {read: 1}";
    let sets = "{format: 1, name: S, engine: transformer, stages: [{id: read, type: files}]}";
    assert!(problems(sets, test).starts_with("Only a Data Collector pipeline can be tested."));
    let of = |origin: &str| format!("{{format: 1, name: P, stages: [{{id: read, {origin}}}]}}");
    assert_eq!(problems(&of("type: database_query"), test), "Input: `read` takes no raw input. Give its `records`.");
    let both = "input: {raw: x, records: []}\nexpect: {read: 1}";
    assert!(problems(&of("type: dev_raw_data"), both).starts_with("Input: give exactly one of"));
    let invalid = of("type: dev_raw_data}, {id: next, type: delay, inputs: [read], settings: {delay_ms: soon}");
    assert!(problems(&invalid, test).starts_with("The pipeline cannot run: next, delay_ms"));
}
