//! Implicit validation.

use millrace_model::{Issue, Verdict, validate};

use crate::{ROUTED, catalog, pipeline};

fn check(yaml: &str) -> Verdict {
    validate(&pipeline(yaml), &catalog())
}

pub fn places(issues: &[Issue]) -> Vec<String> {
    let part = |part: &Option<String>| part.clone().unwrap_or("-".into());
    issues.iter().map(|issue| format!("{} {} {}", part(&issue.stage), part(&issue.field), issue.code)).collect()
}

#[test]
fn a_complete_pipeline_has_no_findings() {
    assert_eq!(check(ROUTED), Verdict::default());
}

#[test]
fn every_problem_is_reported_at_once_with_its_stage_and_field() {
    let verdict = check(
        "
stages:
  - {id: in, type: read, settings: {batch: 0, mode: login, hots: db}}
  - id: split
    type: route
    inputs: [in, gone]
    preconditions: ['${1 +}']
    required_fields: ['']
    settings:
      routes: [{output: a}, {output: b, condition: '${record:value() == NOPE}'}]
  - {id: tidy, type: change, inputs: [split.a, split.c], settings: {fields: [/ok, no slash]}}
  - {id: out, type: write}
  - {id: out, type: write, inputs: [tidy, split.default]}
",
    );
    let expected = [
        "in hots unknown_setting",
        "in host required",
        "in batch bad_value",
        "in key required",
        "split inputs bad_link",
        "split - open_output",
        "split routes[0].condition required",
        "split routes[1].condition bad_expression",
        "split routes[1].condition bad_expression",
        "split required_fields[0] required",
        "split preconditions[0] bad_expression",
        "tidy inputs bad_link",
        "tidy fields[1] bad_value",
        "out inputs no_input",
        "out id bad_id",
    ];
    assert_eq!(places(&verdict.issues), expected);
}

#[test]
fn a_cycle_is_named_stage_by_stage_without_what_merely_follows_it() {
    let verdict = check(
        "
stages:
  - {id: out, type: write, inputs: [c]}
  - {id: in, type: read, settings: {host: db}}
  - {id: a, type: change, inputs: [in, c]}
  - {id: b, type: change, inputs: [a]}
  - {id: c, type: change, inputs: [b]}
",
    );
    assert_eq!(places(&verdict.issues), ["c inputs cycle"]);
    assert_eq!(verdict.issues[0].message, "The links form a cycle: c → a → b → c. Remove one of them.");
}

#[test]
fn a_pipeline_has_exactly_one_origin() {
    assert_eq!(places(&check("stages: []").issues), ["- - origin_count"]);
    let two = format!("{ROUTED}  - {{id: more, type: read, settings: {{host: db}}}}");
    assert_eq!(places(&check(&two).issues), ["more - origin_count", "more - open_output"]);
}

#[test]
fn start_time_expressions_see_parameters_but_no_record() {
    let with_host = |host: &str| check(&format!("parameters: {{DB: db}}{}", ROUTED.replace("host: db", host)));
    assert!(with_host("host: '${DB}', batch: '${2 * HOURS}'").is_valid());
    assert_eq!(places(&with_host("host: '${record:value(\"/a\")}'").issues), ["in host bad_expression"]);
}

#[test]
fn a_unit_is_refused_outside_the_settings_of_the_start() {
    let issues = check(&ROUTED.replace("type: write", "type: write, preconditions: ['${HOURS > 1}']")).issues;
    assert!(issues[0].message.contains("read at the start"), "{issues:?}");
}

#[test]
fn an_inactive_field_is_not_judged() {
    assert!(check(&ROUTED.replace("host: db", "host: db, key: '${nonsense()}'")).is_valid());
}

#[test]
fn what_millrace_lacks_is_kept_apart_from_what_the_author_can_mend() {
    let verdict = check(
        "
unsupported: [{feature: Retry, harmless: true}]
stages:
  - {id: in, type: read, settings: {host: '${vault:read(1, 2)}'}, unsupported: [{feature: Data format AVRO}]}
  - {id: py, type: x_Jython, inputs: [in], foreign: {label: Jython, role: processor, outputs: [out]}}
  - {id: out, type: kafka, inputs: [py]}
",
    );
    assert_eq!(verdict.issues, []);
    assert_eq!(
        verdict.unsupported_features(),
        ["Data format AVRO", "Function vault:read", "Jython", "The stage type `kafka`"]
    );
    assert_eq!(places(&verdict.warnings), ["- unsupported[0] unsupported"]);
}

#[test]
fn a_misspelt_stage_type_gets_a_suggestion() {
    let verdict = check(&ROUTED.replace("type: change", "type: Chnage"));
    assert_eq!(verdict.issues[0].message, "There is no stage type `Chnage`. Did you mean `change`?");
    assert_eq!((verdict.issues.len(), verdict.unsupported.len()), (1, 0));
}
