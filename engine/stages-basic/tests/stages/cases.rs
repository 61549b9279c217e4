//! Data Collector's behaviour, case by case: each stage is imported, built and given records.

use millrace_model::validate;
use millrace_record::Record;
use millrace_stage::{Json, Output, json};

use crate::harness::{REGISTRY, lone_stage, process, records, values};

const CASES: &[&str] = &[
    include_str!("cases.jsonl"),
    include_str!("parsing.jsonl"),
    include_str!("replacing.jsonl"),
    include_str!("reshaping.jsonl"),
];
const PREFIX: &str = "com_streamsets_pipeline_stage_";

#[test]
fn imported_processors_agree_with_data_collector() {
    for line in CASES.iter().flat_map(|file| file.lines()) {
        let case: Json = serde_json::from_str(line).unwrap();
        let (id, expected) = (&case["id"], &case["expect"]);
        let mut input = records(&case["input"].as_array().unwrap().iter().map(Json::to_string).collect::<String>());
        for step in case["before"].as_array().into_iter().flatten() {
            input = import_and_run(step, input).unwrap().lanes.remove(0);
        }
        let output = import_and_run(&case, input);
        if expected["invalid"] == true {
            assert!(output.is_err(), "{id} should be refused");
            continue;
        }
        let output = output.unwrap_or_else(|fault| panic!("{id}: {fault}"));
        let lanes: Vec<_> = output.lanes.iter().map(|lane| values(lane)).collect();
        assert_eq!(json!(lanes), expected["output"], "{id}");
        let codes: Vec<_> = output.rejected.iter().map(|rejected| rejected.error.code).collect();
        assert_eq!(json!(codes), expected.get("errors").cloned().unwrap_or(json!([])), "{id}");

        let Some(first) = output.lanes[0].first().map(Record::to_preview) else { continue };
        for (part, got) in [("types", &first.types), ("attributes", &first.attributes)] {
            for (key, value) in expected[part].as_object().into_iter().flatten() {
                assert_eq!(json!(got.get(key)), *value, "{id}: {part} of {key}");
            }
        }
        if let Some(order) = expected.get("order") {
            assert_eq!(json!(first.value.as_object().unwrap().keys().collect::<Vec<_>>()), *order, "{id}");
        }
    }
}

fn import_and_run(step: &Json, input: Vec<Record>) -> Result<Output, String> {
    let lanes: Vec<_> = (0..step["lanes"].as_u64().unwrap_or(1)).map(|at| format!("lane{at}")).collect();
    let settings =
        step["config"].as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value}));
    let export = json!({"pipelineConfig": {"stages": [
        {"stageName": format!("{PREFIX}devtest_RandomDataGeneratorSource"), "outputLanes": ["in"]},
        {
            "stageName": step["stage"],
            "stageVersion": step["version"],
            "configuration": settings.collect::<Vec<_>>(),
            "inputLanes": ["in"],
            "outputLanes": lanes,
        },
        {"stageName": format!("{PREFIX}destination_devnull_NullDTarget"), "inputLanes": lanes},
    ]}});
    let pipeline =
        millrace_import::open(export.to_string().as_bytes(), &REGISTRY).unwrap().pipelines.remove(0).pipeline;
    let verdict = validate(&pipeline, REGISTRY.catalog());
    assert_eq!(verdict.unsupported, []);
    if let Some(issue) = verdict.issues.first() {
        return Err(issue.to_string());
    }
    process(&pipeline.stages[1].stage_type, &pipeline.stages[1].settings, input).map_err(|error| error.to_string())
}

#[test]
fn edge_cases_lose_and_reveal_nothing() {
    let cases = [
        ("field_remover", "fields: ['/l[0]', '/l[0]']", r#"{"l": [1, 2]}"#, json!({"l": [2]})),
        (
            "field_remover",
            "action: keep\nfields: [\"/*[${f:type() == 'STRING'}]\"]",
            r#"{"a": "x", "b": 1}"#,
            json!({"a": "x"}),
        ),
        (
            "field_type_converter",
            "by_field: [{fields: ['/l[*]'], empty_text: remove}]",
            r#"{"l": ["", "", "3", ""]}"#,
            json!({"l": [3]}),
        ),
        (
            "field_masker",
            "masks: [{fields: [/a, /b], mask: regex, regex: '(a)?é(.)', groups_to_show: '1, 2', show_unmatched: true}]",
            r#"{"a": "éü", "b": "plain"}"#,
            json!({"a": "xü", "b": "plain"}),
        ),
    ];
    for (stage_type, settings, input, expected) in cases {
        let output = process(stage_type, &lone_stage(stage_type, settings).stages[0].settings, records(input)).unwrap();
        assert_eq!(values(&output.lanes[0]), [expected], "{settings}");
    }
}

#[test]
fn a_setting_that_cannot_work_is_named() {
    for (stage_type, settings, field) in [
        ("stream_selector", "routes: [{output: a, condition: amount > 3}]", "routes[0].condition"),
        ("field_masker", "masks: [{fields: [/a], mask: regex, regex: '(a'}]", "masks[0].regex"),
        ("field_masker", "masks: [{fields: [/a], mask: regex, regex: a}]", "masks[0].regex"),
        ("field_type_converter", "by_field: [{fields: [/a]}, {fields: [/b], locale: xx}]", "by_field[1].locale"),
        ("field_type_converter", "by_field: [{fields: [/a], to: date, date_format: qq}]", "by_field[0].date_format"),
    ] {
        let error =
            process(stage_type, &lone_stage(stage_type, settings).stages[0].settings, Vec::new()).err().unwrap();
        assert_eq!(error.field, field, "{error}");
    }
}
