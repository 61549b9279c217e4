//! StreamSets' fragments, by themselves and embedded in a pipeline.

use millrace_model::{FragmentUse, Pipeline, PipelineKind, Position, Role};
use millrace_stage::{Json, json};

use crate::{GENERATOR, REGISTRY, TRASH, export_around, import, pairs, stage};

const SELECTOR: &str = "processor_selector_SelectorDProcessor";
const REMOVER: &str = "processor_fieldfilter_FieldFilterDProcessor";

fn constants(values: Json) -> Json {
    let rows = values.as_object().unwrap().iter().map(|(key, value)| json!({"key": key, "value": value}));
    json!({"constants": rows.collect::<Json>()})
}

/// A remover and a selector, whose names start with `id` and whose parameter's with `prefix`.
fn sorter(id: &str, prefix: &str, inputs: &[&str]) -> Json {
    let predicates = json!([
        {"outputLane": "out", "predicate": format!("${{record:value('/n') > {prefix}LIMIT}}")},
        {"outputLane": "rest", "predicate": "default"},
    ]);
    let mut stages = [
        stage(&format!("{id}Trim"), REMOVER, json!({"fields": ["/a"]}), inputs, &["mid"]),
        stage(&format!("{id}Pick"), SELECTOR, json!({"lanePredicates": predicates}), &["mid"], &["out", "rest"]),
    ];
    stages[0]["uiInfo"] = json!({"xPos": 60, "yPos": 50});
    stages[1]["uiInfo"] = json!({"xPos": 500, "yPos": 50});
    json!({
        "fragmentId": "f", "fragmentInstanceId": id.trim_end_matches('_'), "title": "Sort by size ", "stages": stages,
        "configuration": pairs(constants(json!({format!("{prefix}LIMIT"): "10"}))),
    })
}

fn placeholder(instance: &str, prefix: &str) -> Json {
    let settings = json!({"conf.fragmentId": "f", "conf.fragmentInstanceId": instance});
    let mut it = stage("placeholder", "processor_fragment_FragmentProcessor", settings, &["in"], &["out", "rest"]);
    it["uiInfo"] = json!({"label": "Sort 1", "parameterNamePrefix": prefix});
    it
}

fn host(copy: Json, prefix: &str, parameters: Json) -> Json {
    let middle = [placeholder("Sort_1", prefix), stage("small", TRASH, json!({}), &["rest"], &[])];
    let mut export = export_around(&middle, constants(parameters));
    export["pipelineConfig"]["fragments"] = json!([copy]);
    export
}

/// The same export with the copy's stages written in place of the placeholder.
fn written_flat(export: &Json) -> Pipeline {
    let mut flat = export.clone();
    let copy = flat["pipelineConfig"]["fragments"].take();
    let inner = copy[0]["stages"].as_array().unwrap().clone();
    flat["pipelineConfig"]["stages"].as_array_mut().unwrap().splice(1..2, inner);
    import(&flat).0
}

fn assert_runs_as_written(export: &Json) -> Pipeline {
    let (pipeline, verdict) = import(export);
    assert!(verdict.is_valid(), "{verdict:?}");
    let (expanded, flat) = (pipeline.expanded(REGISTRY.catalog()), written_flat(export));
    assert_eq!((expanded.stages, expanded.parameters), (flat.stages, flat.parameters));
    pipeline
}

#[test]
fn an_embedded_fragment_becomes_a_box_that_holds_the_standalone_one() {
    let export = host(sorter("Sort_1_", "S_", &["in"]), "S_", json!({"S_LIMIT": "${OTHER}", "OTHER": "3"}));
    let pipeline = assert_runs_as_written(&export);
    let (outer, used) = pipeline.boxes().next().unwrap();
    assert_eq!((outer.id.as_str(), outer.name.as_str(), used.prefix.as_str()), ("Sort_1", "Sort 1", "S_"));
    assert_eq!(used.outputs(REGISTRY.catalog()), ["Pick.1", "Pick.default"]);
    assert_eq!(used.document.layout["Pick"], Position { x: 480, y: 0 });

    let (alone, verdict) = import(&json!({"pipelineFragmentConfig": sorter("", "", &[])}));
    assert!(verdict.is_valid() && verdict.warnings.is_empty(), "{verdict:?}");
    assert_eq!((alone.kind, alone.name.as_str()), (PipelineKind::Fragment, "Sort by size"));
    assert_eq!(used.document, alone);
}

#[test]
fn parameters_keep_their_names_where_the_prefix_cannot_come_off() {
    for (their_prefix, spelt) in [("S_", "OTHER_"), ("S_", "S_9"), ("no good", "S_")] {
        let export = host(sorter("Sort_1_", spelt, &["in"]), their_prefix, json!({format!("{spelt}LIMIT"): "3"}));
        assert_eq!(assert_runs_as_written(&export).fragment("Sort_1").unwrap().prefix, "");
    }
}

#[test]
fn a_copy_that_no_box_can_stand_for_leaves_its_stages_in_the_pipeline() {
    let mut oddly_named = sorter("", "", &["in"]);
    oddly_named["fragmentInstanceId"] = json!("Sort_1");
    let mut two_inputs = sorter("Sort_1_", "", &["in"]);
    two_inputs["stages"][1]["inputLanes"] = json!(["mid", "in"]);
    for copy in [oddly_named, two_inputs] {
        assert!(!assert_runs_as_written(&host(copy, "", json!({"LIMIT": "3"}))).has_boxes());
    }
}

#[test]
fn a_fragment_within_a_fragment_is_flattened_into_it() {
    let outer = |id: &str, inputs: &[&str]| {
        let stages = [placeholder(&format!("{id}In_1"), "")];
        let copies = [sorter(&format!("{id}In_1_"), "", inputs)];
        json!({"fragmentId": "f", "fragmentInstanceId": "Sort_1", "stages": stages, "fragments": copies})
    };
    let ids = |fragment: &Pipeline| fragment.stages.iter().map(|stage| stage.id.clone()).collect::<Vec<_>>();
    let (pipeline, verdict) = import(&host(outer("Sort_1_", &["in"]), "", json!({"LIMIT": "3"})));
    assert!(verdict.is_valid(), "{verdict:?}");
    assert_eq!(ids(&pipeline.fragment("Sort_1").unwrap().document), ["In_1_Trim", "In_1_Pick"]);
    assert_eq!(ids(&import(&json!({"pipelineFragmentConfig": outer("", &[])})).0), ["In_1_Trim", "In_1_Pick"]);
}

#[test]
fn a_placeholder_without_its_copy_is_unsupported() {
    let (_, verdict) = import(&host(Json::Null, "", json!({})));
    assert_eq!(verdict.unsupported_features(), ["Fragment"]);
}

#[test]
fn the_events_of_a_standalone_fragment_are_one_of_its_outputs() {
    let mut origin = stage("Make", GENERATOR, json!({}), &[], &["made"]);
    origin["eventLanes"] = json!(["news"]);
    let (fragment, _) = import(&json!({"pipelineFragmentConfig": {"fragmentId": "f", "stages": [origin]}}));
    let used = FragmentUse { source: None, prefix: String::new(), document: fragment };
    assert_eq!(used.role(REGISTRY.catalog()), Role::Origin);
    assert_eq!(used.outputs(REGISTRY.catalog()), ["Make", "Make.events"]);
}
