//! The document as YAML and JSON.

use millrace_model::{DocumentError, Pipeline, Stage, closest, read_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{ROUTED, pipeline};

#[test]
fn a_half_drawn_pipeline_survives_both_formats() {
    let drawn = pipeline("stages: [{id: a, type: nothing, inputs: [gone.x, a], settings: {n: 9007199254740993}}]");
    assert_eq!(Pipeline::from_text(&drawn.to_yaml()).unwrap(), drawn);
    assert_eq!(Pipeline::from_text(&serde_json::to_string(&drawn).unwrap()).unwrap(), drawn);
    assert_eq!(drawn.stages[0].settings["n"], json!(9_007_199_254_740_993_u64));
}

#[test]
fn yaml_leaves_defaults_out_and_keeps_positions_apart() {
    let drawn = pipeline("layout: {a: {left: 1, top: 2}}\nstages: [{type: write, on_error: to_error, id: a}]");
    assert_eq!(
        drawn.to_yaml(),
        "format: 1\nname: Test\nstages:\n- id: a\n  type: write\nlayout:\n  a:\n    left: 1\n    top: 2\n"
    );
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}format: 1\nname: Test{ROUTED}").replace('\n', "\r\n");
    assert_eq!(Pipeline::from_text(&text).unwrap(), pipeline(ROUTED));
}

#[test]
fn unquoted_values_keep_their_spelling() {
    let parameters = pipeline("parameters: {PORT: 5432, ZIP: 00725, COUNTRY: no, RELEASE: '1.10', EMPTY: }").parameters;
    assert_eq!(parameters.values().collect::<Vec<_>>(), ["5432", "00725", "no", "1.10", ""]);
    let refusal = Pipeline::from_text("format: 1\nname: a\nparameters: {RELEASE: 1.10}").unwrap_err().to_string();
    assert!(refusal.contains("`RELEASE` must be text; put its value in quotes"), "{refusal}");
}

#[test]
fn what_is_no_pipeline_is_refused_with_the_reason() {
    let refusal = |text: &str| Pipeline::from_text(text).unwrap_err();
    assert_eq!(refusal("id,name\n1,a\n"), DocumentError::NotAPipeline);
    assert_eq!(refusal("format: 2\nshape: new"), DocumentError::NewerFormat(2));
    assert_eq!(refusal("name: a\nstages: []"), DocumentError::NoFormat);
    for (slip, remedy) in [
        ("description: *.csv", "starts with `*` in quotes"),
        ("description: a: b", "holds `: ` in quotes"),
        ("stages: [{id: a, type: b, inputs: c}]", "as `[a, b]`"),
        ("stages:\n\t- id: a", "indent with spaces"),
    ] {
        let message = refusal(&format!("format: 1\nname: a\n{slip}")).to_string();
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn a_fault_is_placed_by_line_and_column_and_a_misspelt_name_gets_the_one_meant() {
    for (slip, place, cause) in [
        ("stages: [{id: é, type: b, input: [c]}]", "3:27", "unknown field `input`; did you mean `inputs`?"),
        ("stages:\n- id: a\n  type: b\n  on_error: Discrad", "6:13", "variant `Discrad`; did you mean `discard`?"),
        ("stags: []", "3:1", "did you mean `stages`?"),
        ("colour: red", "3:1", "unknown field `colour`, expected one of `format`, `kind`"),
        ("stages:\n- id: a\n- id: b\n  type: c", "4:3", "missing field `type`"),
        ("layout:\n  a.b: {left: far, top: 1}", "4:15", "expected i32"),
        ("description: a: b", "3:15", "in quotes"),
        ("name: b", "3:1", "duplicate mapping key `name`"),
        ("description: |\n  one\n<<<<<<< HEAD\n  two\n=======\n  three\n>>>>>>> topic", "5:1", "conflict markers"),
    ] {
        let unix = format!("format: 1\nname: a\n{slip}\n");
        for text in [format!("\u{feff}{unix}").replace('\n', "\r\n"), unix] {
            let message = Pipeline::from_text(&text).unwrap_err().in_file("a.yaml");
            assert!(message.starts_with(&format!("a.yaml:{place}: ")) && message.contains(cause), "{message}");
            assert_eq!(read_yaml::<Pipeline>(&text).unwrap_err().in_file("a.yaml"), message);
        }
    }
}

#[test]
fn only_a_near_name_is_suggested() {
    let known = ["id", "directory", "pattern", "batch_size"];
    let meant = ["directroy", "Pattern", "batchsize", "ID", "if", "folder"].map(|name| closest(name, known));
    assert_eq!(meant, [Some("directory"), Some("pattern"), Some("batch_size"), Some("id"), None, None]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_survives_yaml(text in "[ \\n\\r\\t:#'\"~\\-0-9a-z.${}é\\\\]{0,24}|\\PC{0,200}|null|1e3|1\\.10|0x1F|true|no") {
        let mut drawn = Pipeline::new(text.clone());
        let mut stage = Stage::new("a", "b");
        stage.settings.insert(text.clone(), json!([text, { "nested": text }]));
        drawn.stages.push(stage);
        drawn.parameters.insert("P".into(), text);
        prop_assert_eq!(Pipeline::from_text(&drawn.to_yaml()), Ok(drawn));
    }
}
