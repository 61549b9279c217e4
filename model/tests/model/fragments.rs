//! Fragments: boxes, their expansion, their parameters and their making.

mod extracting;
mod judging;

use millrace_model::{FragmentSource, FragmentUse, Pipeline, Port, Position, Role, Stage, validate};
use serde_json::json;

use crate::{catalog, pipeline};

/// One input, and the outputs `tidy` and `split.default`.
const SORTER: &str = r#"
kind: fragment
parameters: {LIMIT: '10', TWICE: '${LIMIT * 2}'}
stages:
  - {id: split, type: route, settings: {routes: [{output: big, condition: '${record:value("/n") > LIMIT}'}]}}
  - {id: tidy, name: Tidy up, type: change, inputs: [split.big]}
rules: [{id: many, kind: data, on: split.big, condition: '${TWICE > 1}'}]
layout: {split: {left: 100, top: 100}, tidy: {left: 340, top: 220}}
"#;

fn using(yaml: &str, prefix: &str) -> FragmentUse {
    FragmentUse {
        source: None,
        prefix: prefix.to_owned(),
        document: Pipeline { name: "Mask PII".into(), ..pipeline(yaml) },
    }
}

/// An origin, a box with this fragment, and a destination for each of its outputs.
fn host_of(yaml: &str) -> Pipeline {
    let mut host = pipeline("stages: [{id: in, type: read, settings: {host: db}}]\nlayout: {in: {left: 0, top: 0}}");
    let used = using(yaml, &host.default_prefix("Mask PII"));
    let outputs = used.outputs(&catalog());
    let id = host.add_fragment(&catalog(), used, Position { x: 240, y: 0 });
    host.stages[1].inputs.push(Port::main("in"));
    for (row, output) in (0..).zip(outputs) {
        let mut sink = pipeline(&format!("stages: [{{id: out{row}, type: write}}]")).stages.remove(0);
        sink.inputs.push(Port::new(&id, output));
        host.layout.insert(sink.id.clone(), Position { x: 480, y: 120 * row });
        host.stages.push(sink);
    }
    host
}

fn links(pipeline: &Pipeline) -> Vec<String> {
    let into = |stage: &Stage| stage.inputs.iter().map(|port| format!("{port} > {}", stage.id)).collect();
    pipeline.stages.iter().flat_map::<Vec<_>, _>(into).collect()
}

fn update(host: &mut Pipeline, yaml: &str) {
    let source = FragmentSource { id: "f".into(), version: "v".into(), number: "2".into() };
    host.update_fragment(&catalog(), "mask_pii_01", source, pipeline(yaml));
}

#[test]
fn a_box_takes_its_role_and_outputs_from_the_open_ends() {
    for (yaml, role, outputs) in [
        (SORTER, Role::Processor, vec!["split.default", "tidy"]),
        ("stages: [{id: a, type: read}, {id: b, type: change, inputs: [a]}]", Role::Origin, vec!["out"]),
        ("stages: [{id: a, type: change}, {id: b, type: write, inputs: [a]}]", Role::Destination, vec![]),
    ] {
        let used = using(yaml, "");
        assert_eq!(used.role(&catalog()), role);
        assert_eq!(used.outputs(&catalog()), outputs);
    }
    let labels: Vec<_> = pipeline(SORTER).open_outputs(&catalog()).into_iter().map(|output| output.label).collect();
    assert_eq!(labels, ["split · default", "Tidy up"]);
}

#[test]
fn expansion_renames_stages_links_rules_and_parameters() {
    let mut host = host_of(SORTER);
    host.parameters["MaskP_01_LIMIT"] = "7".into();
    host.rules = pipeline("rules: [{id: last, kind: data, on: mask_pii_01.tidy, condition: '${true}'}]").rules;
    assert_eq!(Pipeline::from_text(&host.to_yaml()).as_ref(), Ok(&host));
    let expanded = host.expanded(&catalog());
    assert!(validate(&host, &catalog()).is_valid() && validate(&expanded, &catalog()).is_valid());

    let expected = [
        "in > mask_pii_01_split",
        "mask_pii_01_split.big > mask_pii_01_tidy",
        "mask_pii_01_split.default > out0",
        "mask_pii_01_tidy > out1",
    ];
    assert_eq!(links(&expanded), expected);
    assert_eq!(json!(expanded.parameters), json!({"MaskP_01_LIMIT": "7", "MaskP_01_TWICE": "${MaskP_01_LIMIT * 2}"}));
    assert_eq!(expanded.stages[1].settings["routes"][0]["condition"], r#"${record:value("/n") > MaskP_01_LIMIT}"#);
    let rules: Vec<_> = expanded.rules.iter().map(|rule| json!([rule.id, rule.on, rule.condition])).collect();
    let inner = json!(["mask_pii_01_many", "mask_pii_01_split.big", "${MaskP_01_TWICE > 1}"]);
    assert_eq!(rules, [json!(["last", "mask_pii_01_tidy", "${true}"]), inner]);

    assert_eq!([host.box_of("mask_pii_01_tidy"), host.box_of("mask_pii_01_gone")], [Some("mask_pii_01"), None]);
    let resolved = host.resolve_port(&catalog(), &Port::new("mask_pii_01", "split.default"));
    assert_eq!(resolved, Port::new("mask_pii_01_split", "default"));
    assert_eq!(host.expanded_where(&catalog(), |_| false), host);
}

#[test]
fn only_what_the_parser_reads_as_a_parameter_is_renamed() {
    for (before, after) in [
        ("é ${A}A${ A+AB }", "é ${P_A}A${ P_A+AB }"),
        ("${'A' == A ? x.A : A(\"${A}\")}", "${'A' == P_A ? x.A : A(\"${A}\")}"),
        ("echo ${A:-1} ${ ${A} ${HOURS} ${A", "echo ${A:-1} ${ ${P_A} ${HOURS} ${A"),
    ] {
        let settings = json!({"rows": [{"text": before}]});
        let host = host_of(&format!("parameters: {{A: ''}}\nstages: [{{id: s, type: write, settings: {settings}}}]"));
        let expanded = host.expanded(&catalog());
        assert_eq!(expanded.stages[1].settings["rows"][0]["text"], after.replace("P_", "MaskP_01_"));
    }
}

#[test]
fn an_opened_box_pushes_aside_what_lies_beyond_it() {
    let at = |x, y| json!({"left": x, "top": y});
    let expected = json!({
        "in": at(0, 0), "out0": at(720, 0), "out1": at(720, 240),
        "mask_pii_01_split": at(240, 0), "mask_pii_01_tidy": at(480, 120),
    });
    assert_eq!(json!(host_of(SORTER).expanded(&catalog()).layout), expected);
}

#[test]
fn each_use_has_its_own_values_unless_the_prefixes_are_equal() {
    let mut host = host_of(SORTER);
    let second = host.add_fragment(&catalog(), using(SORTER, &host.default_prefix("Mask PII")), Position::default());
    assert_eq!((second.as_str(), host.stage(&second).unwrap().title()), ("mask_pii_02", "Mask PII 2"));
    host.parameters["MaskP_02_LIMIT"] = "2".into();

    host.set_fragment_prefix(&second, "").unwrap();
    let own = json!({"MaskP_01_LIMIT": "10", "MaskP_01_TWICE": "${MaskP_01_LIMIT * 2}"});
    assert_eq!(
        (host.parameters.len(), &*host.parameters["LIMIT"], &*host.parameters["TWICE"]),
        (4, "2", "${LIMIT * 2}")
    );
    host.set_fragment_prefix(&second, "MaskP_01_").unwrap();
    assert_eq!(json!(host.parameters), own);

    let removed = host.stages.pop().unwrap().fragment.unwrap();
    host.tidy_fragment_parameters(&removed);
    assert_eq!(json!(host.parameters), own, "the first box still uses them");
    for bad in ["1st_", "a b", "a.", "a}", " a"] {
        assert!(host.set_fragment_prefix("mask_pii_01", bad).is_err(), "{bad}");
    }
    assert_eq!([host.default_prefix("3 rules"), host.default_prefix("<>")], ["F3rule_01_", "F_01_"]);
}

#[test]
fn a_deleted_box_leaves_the_parameters_that_others_use() {
    let mut host = host_of(&SORTER.replace("LIMIT:", "SPARE: '', LIMIT:"));
    host.stages[0].settings["host"] = "${MaskP_01_TWICE}".into();
    let removed = host.stages.remove(1).fragment.unwrap();
    host.tidy_fragment_parameters(&removed);
    assert_eq!(host.parameters.keys().collect::<Vec<_>>(), ["MaskP_01_LIMIT", "MaskP_01_TWICE"]);
}

#[test]
fn an_update_keeps_the_links_and_values_that_still_apply() {
    let mut host = host_of(SORTER);
    host.parameters["MaskP_01_LIMIT"] = "7".into();
    update(&mut host, "parameters: {LIMIT: '1', NEW: x}\nstages: [{id: tidy, type: change}]");
    assert_eq!(links(&host), ["in > mask_pii_01", "mask_pii_01 > out1"]);
    assert_eq!(json!(host.parameters), json!({"MaskP_01_LIMIT": "7", "MaskP_01_NEW": "x"}));
    assert_eq!(host.fragment("mask_pii_01").unwrap().source.as_ref().unwrap().number, "2");

    update(&mut host, SORTER);
    assert_eq!(links(&host), ["in > mask_pii_01", "mask_pii_01.tidy > out1"]);
    update(&mut host, "stages: [{id: tidy, type: change}]");
    update(&mut host, "stages: [{id: other, type: read}]");
    assert_eq!(links(&host), ["mask_pii_01 > out1"]);
}
