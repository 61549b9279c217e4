//! Validation of fragments and of boxes.

use millrace_model::{EngineType, Issue, Pipeline, Port, Position, Stage, validate};

use super::{SORTER, host_of, using};
use crate::validation::places;
use crate::{catalog, pipeline};

fn issues(pipeline: &Pipeline) -> Vec<String> {
    places(&validate(pipeline, &catalog()).issues)
}

#[test]
fn a_fragment_has_open_ends_but_one_way_in() {
    let origin = "{id: in, type: read, settings: {host: db}}";
    for (stages, expected) in [
        ("{id: a, type: change}".to_owned(), vec![]),
        (format!("{origin}, {{id: bad, type: write, inputs: [pipeline.errors]}}"), vec![]),
        (String::new(), vec!["- - origin_count"]),
        ("{id: bad, type: write, inputs: [pipeline.errors]}".to_owned(), vec!["- - origin_count"]),
        ("{id: a, type: change}, {id: b, type: write}".to_owned(), vec!["b inputs no_input"]),
        (format!("{{id: a, type: change}}, {origin}"), vec!["a inputs no_input"]),
    ] {
        assert_eq!(issues(&pipeline(&format!("kind: fragment\nstages: [{stages}]"))), expected, "{stages}");
    }
}

#[test]
fn fragments_do_not_nest() {
    let mut outer = using("kind: fragment", "");
    outer.document.add_fragment(&catalog(), using(SORTER, ""), Position::default());
    assert_eq!(issues(&outer.document), ["mask_pii_01 - bad_fragment"]);

    let mut host = host_of(SORTER);
    host.stages.truncate(2);
    host.stages[1].fragment = Some(outer.into());
    assert!(issues(&host).contains(&"mask_pii_01 fragment.mask_pii_01 bad_fragment".to_owned()));
    assert!(issues(&host.expanded(&catalog())).contains(&"mask_pii_01_mask_pii_01 fragment bad_fragment".to_owned()));
}

#[test]
fn what_is_wrong_inside_is_filed_under_the_box_and_names_the_stage() {
    let faulty =
        SORTER.replace("type: change,", "type: change, settings: {fields: ['']}, unsupported: [{feature: Magic}],");
    let host = host_of(&faulty);
    let verdict = validate(&host, &catalog());
    assert_eq!(places(&verdict.issues), ["mask_pii_01 fragment.tidy.fields[0] required"]);
    assert_eq!(verdict.issues[0].message, "In “Tidy up”: This entry is blank. Fill it in or remove it.");
    assert_eq!(verdict.unsupported_features(), ["Magic"]);

    let when_expanded = validate(&host.expanded(&catalog()), &catalog()).issues;
    assert_eq!(when_expanded.into_iter().map(|issue| host.file_issue(issue)).collect::<Vec<Issue>>(), verdict.issues);
}

#[test]
fn a_stage_that_the_engine_lacks_causes_no_false_issue_about_its_box() {
    let mut host = host_of("stages: [{id: a, type: change}]");
    host.stages[1].fragment.as_mut().unwrap().document.stages[0].stage_type = "kafka_lookup".into();
    let verdict = validate(&host, &catalog());
    assert_eq!(
        (verdict.unsupported_features(), verdict.issues),
        (vec!["The stage type `kafka_lookup`".into()], vec![])
    );
}

#[test]
fn a_box_is_checked_like_a_stage_and_has_no_settings() {
    let mut host = host_of(SORTER);
    host.stages[2].inputs = vec![Port::main("mask_pii_01")];
    let outer = &mut host.stages[1];
    outer.inputs.clear();
    outer.preconditions.push("${true}".into());
    let used = outer.fragment.as_mut().unwrap();
    (used.prefix, used.document.engine) = ("1".into(), EngineType::Transformer);
    let expected = [
        "in - open_output",
        "mask_pii_01 inputs no_input",
        "mask_pii_01 - open_output",
        "mask_pii_01 preconditions bad_fragment",
        "mask_pii_01 prefix bad_value",
        "mask_pii_01 fragment bad_fragment",
        "out0 inputs bad_link",
    ];
    assert_eq!(issues(&host), expected);
}

#[test]
fn ids_that_would_collide_are_reported_and_never_made() {
    let mut host = host_of(SORTER);
    host.stages[2].id = "mask_pii_01_tidy".into();
    assert_eq!(issues(&host), ["mask_pii_01 id bad_id"]);

    host.stages.push(Stage::new("mask_pii_02_split", "write"));
    assert_eq!(host.add_fragment(&catalog(), using(SORTER, ""), Position::default()), "mask_pii_03");
}
