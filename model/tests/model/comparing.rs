//! Comparing two documents, and merging two authors' edits.

use millrace_model::diff::{self, Status};
use millrace_model::merge::Merge;
use millrace_model::{EngineType, Pipeline, Port, Position, Rule, RuleKind, Stage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{ROUTED, catalog, pipeline};

fn base() -> Pipeline {
    let mut base = pipeline(ROUTED);
    base.layout = base.stages.iter().zip(0..).map(|(stage, x)| (stage.id.clone(), Position { x, y: 0 })).collect();
    base
}

fn edited(from: &Pipeline, edit: impl FnOnce(&mut Pipeline)) -> Pipeline {
    let mut document = from.clone();
    edit(&mut document);
    document
}

fn set(document: &mut Pipeline, stage: &str, name: &str, value: Value) {
    document.stage_mut(stage).unwrap().settings.insert(name.to_owned(), value);
}

fn routes(rows: &[(&str, &str)]) -> Value {
    rows.iter().map(|(output, condition)| json!({ "output": output, "condition": condition })).collect()
}

fn with_routes(rows: &[(&str, &str)]) -> Pipeline {
    edited(&base(), |document| set(document, "split", "routes", routes(rows)))
}

fn add(document: &mut Pipeline, id: &str, stage_type: &str, input: &str) {
    document.stages.push(Stage { inputs: vec![Port::from(input.to_owned())], ..Stage::new(id, stage_type) });
    document.layout.insert(id.to_owned(), Position::default());
}

fn inputs(document: &Pipeline, stage: &str) -> Vec<String> {
    document.stage(stage).unwrap().inputs.iter().map(Port::to_string).collect()
}

/// Each difference on a line, with `-` for a side that lacks it.
fn changes(old: &Pipeline, new: &Pipeline) -> Vec<String> {
    let mut texts = Vec::new();
    for section in diff::between(old, new, &catalog()).sections {
        texts.extend((section.status != Status::Changed).then(|| format!("{}: {:?}", section.title, section.status)));
        for line in section.lines {
            let [old, new] = [line.old, line.new].map(|side| side.unwrap_or_else(|| "-".to_owned()));
            texts.push(format!("{} › {}: {old} / {new}", section.title, line.label));
        }
    }
    texts
}

/// The clashes as text, the document with all of them my way, and that with all of them theirs.
fn merged(base: &Pipeline, mine: &Pipeline, theirs: &Pipeline) -> (Vec<String>, Pipeline, Pipeline) {
    let merge = Merge { base, mine, theirs, catalog: &catalog() };
    let clashes = merge.clashes();
    let keys: Vec<_> = clashes.iter().map(|clash| clash.key.clone()).collect();
    let side = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let texts =
        clashes.into_iter().map(|clash| format!("{}: {} / {}", clash.place, side(clash.mine), side(clash.theirs)));
    (texts.collect(), merge.document(&[]), merge.document(&keys))
}

#[test]
fn moving_every_stage_and_changing_one_batch_size_is_one_change() {
    let new = edited(&base(), |document| {
        document.layout.values_mut().for_each(|position| position.y += 40);
        document.stages.reverse();
        set(document, "in", "batch", json!(20));
    });
    let diff = diff::between(&base(), &new, &catalog());
    assert_eq!((diff.change_count(), diff.moves.len()), (1, 4));
    assert_eq!(changes(&base(), &new), ["in › batch: 10 / 20"]);
}

#[test]
fn other_spellings_of_the_same_thing_are_no_change() {
    let new = edited(&base(), |document| {
        set(document, "in", "batch", json!("10"));
        set(document, "in", "mode", json!("open"));
        set(document, "in", "key", json!(""));
        set(document, "tidy", "fields", json!([]));
        document.stage_mut("out").unwrap().inputs.reverse();
    });
    assert_eq!(diff::between(&base(), &new, &catalog()), diff::Diff::default());
}

#[test]
fn stages_links_and_parameters_that_came_or_went_are_listed() {
    let old = edited(&base(), |document| drop(document.parameters.insert("OLD".into(), String::new())));
    let new = edited(&base(), |document| {
        document.parameters.insert("NEW".into(), "1".into());
        document.remove_stage("tidy");
        add(document, "more", "change", "split.1");
        set(document, "more", "fields", json!(["/a", "/b"]));
    });
    let expected = [
        "Parameters › NEW: - / 1",
        "Parameters › OLD:  / -",
        "more: Added",
        "more › Type: - / CHANGE",
        "more › fields: - / /a\n/b",
        "tidy: Removed",
        "tidy › Type: CHANGE / -",
        "Links › Link: split (1) → tidy / -",
        "Links › Link: tidy → out / -",
        "Links › Link: - / split (1) → more",
    ];
    assert_eq!(changes(&old, &new), expected);
    assert_eq!(diff::between(&old, &new, &catalog()).change_count(), 7);
}

#[test]
fn a_row_is_followed_when_others_come_and_go() {
    let old = with_routes(&[("1", "a"), ("2", "b"), ("3", "c")]);
    let new = with_routes(&[("2", "B"), ("3", "c"), ("4", "d")]);
    let expected = [
        "split › routes › row 1: output: 1\ncondition: a / -",
        "split › routes › row 1 › condition: b / B",
        "split › routes › row 3: - / output: 4\ncondition: d",
    ];
    assert_eq!(changes(&old, &new), expected);
}

#[test]
fn rules_and_fragment_versions_are_compared() {
    let document = |number: &str, path: &str, enabled: bool| {
        let inner = format!(
            "{{format: 1, kind: fragment, name: Tidy, stages: [{{id: a, type: change, settings: {{fields: [{path}]}}}}]}}"
        );
        let source = format!("{{id: f, version: v{number}, number: '{number}'}}");
        let mut document = pipeline(&format!(
            "stages: [{{id: box, type: fragment, fragment: {{source: {source}, document: {inner}}}}}]"
        ));
        document.rules.push(Rule { enabled, ..Rule::new(RuleKind::Data, Some(Port::main("box")), &[]) });
        document
    };
    let expected = [
        "box › Fragment version: Tidy v1 / Tidy v2",
        "box › Inside › a › fields: /a / /b",
        "Rule: Data rule 1 › Enabled: Off / On",
    ];
    assert_eq!(changes(&document("1", "/a", false), &document("2", "/b", true)), expected);
}

#[test]
fn a_secret_shows_only_as_having_changed() {
    let with = |secret: &str| {
        edited(&base(), |document| {
            set(document, "in", "key", json!(secret));
            set(document, "in", "host", json!(format!("db://ann:{secret}@host")));
            document.parameters.insert("DB_PASSWORD".into(), secret.into());
        })
    };
    let (old, mine, theirs) = (with("millrace-secret:abc"), with("t0p+s3cret"), with("0ther"));
    let expected = [
        "Parameters › DB_PASSWORD: ‹secret 1› / ‹secret 2›",
        "in › host: db://ann:‹secret 1›@host / db://ann:‹secret 2›@host",
        "in › key: ‹secret 1› / ‹secret 2›",
    ];
    assert_eq!(changes(&old, &mine), expected);
    assert!(changes(&old, &old).is_empty());

    let (clashes, my_way, their_way) = merged(&old, &mine, &theirs);
    assert_eq!(clashes.iter().filter(|clash| clash.matches("‹secret").count() == 2).count(), 3, "{clashes:?}");
    assert_eq!((my_way, their_way), (mine, theirs));
}

#[test]
fn a_parameter_that_is_secret_in_one_document_is_hidden_in_both() {
    let unread = edited(&base(), |document| drop(document.parameters.insert("LOGIN".into(), "t0p+s3cret".into())));
    let read = edited(&unread, |document| set(document, "in", "key", json!("${LOGIN}")));
    for found in [changes(&read, &unread), changes(&unread, &read)] {
        assert!(found.len() == 1 && found[0].starts_with("in › key"), "{found:?}");
    }
}

#[test]
fn different_settings_merge_and_the_same_one_clashes() {
    let mine = edited(&base(), |document| {
        set(document, "in", "batch", json!(20));
        set(document, "in", "host", json!("mine"));
        set(document, "in", "mode", json!("open"));
        document.layout["in"].y = 1;
    });
    let theirs = edited(&base(), |document| {
        set(document, "in", "batch", json!(30));
        set(document, "in", "mode", json!("login"));
        document.layout.values_mut().for_each(|position| position.y = 2);
    });
    let (clashes, my_way, their_way) = merged(&base(), &mine, &theirs);
    assert_eq!(clashes, ["in › batch: 20 / 30"]);
    assert_eq!(json!(my_way.stages[0].settings), json!({ "host": "mine", "batch": 20, "mode": "login" }));
    assert_eq!(json!(their_way.stages[0].settings), json!({ "host": "mine", "batch": 30, "mode": "login" }));
    assert_eq!((their_way.layout["in"].y, their_way.layout["out"].y), (1, 2));
}

#[test]
fn tables_merge_row_by_row() {
    let base = with_routes(&[("1", "a"), ("2", "b"), ("3", "c")]);
    let mine = with_routes(&[("2", "b"), ("3", "C")]);
    let theirs = with_routes(&[("1", "a"), ("2", "B"), ("3", "c"), ("4", "d")]);
    let (clashes, joined, _) = merged(&base, &mine, &theirs);
    assert_eq!((clashes, joined), (vec![], with_routes(&[("2", "B"), ("3", "C"), ("4", "d")])));

    // One row is removed here and changed there, and both add an output of the same name.
    let mine = with_routes(&[("2", "b"), ("3", "c"), ("4", "mine")]);
    let theirs = with_routes(&[("1", "A"), ("2", "b"), ("3", "c"), ("4", "theirs")]);
    let (clashes, my_way, their_way) = merged(&base, &mine, &theirs);
    let expected =
        ["split › routes › row 1: - / output: 1\ncondition: A", "split › routes › row 3 › condition: mine / theirs"];
    assert_eq!(clashes, expected);
    assert_eq!((my_way, their_way), (mine, theirs));
}

#[test]
fn two_new_stages_or_rules_with_one_id_are_both_kept() {
    let adding = |input: &'static str| {
        edited(&base(), |document| {
            add(document, "change", "change", input);
            add(document, "write", "write", "change");
            document.rules.push(Rule::new(RuleKind::Data, Some(Port::main("change")), &[]));
        })
    };
    let (clashes, joined, _) = merged(&base(), &adding("split.1"), &adding("split.2"));
    assert!(clashes.is_empty(), "{clashes:?}");
    let links = ["change", "write", "change_2", "write_2"].map(|stage| inputs(&joined, stage).concat());
    assert_eq!(links, ["split.2", "change", "split.1", "change_2"]);
    let watched: Vec<_> = joined.rules.iter().map(|rule| rule.on.as_ref().unwrap().stage.as_str()).collect();
    assert_eq!((watched, joined.layout.len()), (vec!["change_2", "change"], 8));
}

#[test]
fn removing_a_stage_clashes_only_with_work_on_it() {
    let mine = edited(&base(), |document| document.remove_stage("tidy"));
    let moved = edited(&base(), |document| document.layout["tidy"].y = 9);
    assert_eq!(merged(&base(), &mine, &moved), (vec![], mine.clone(), mine.clone()));

    let changed = edited(&base(), |document| set(document, "tidy", "fields", json!(["/a"])));
    let (clashes, my_way, their_way) = merged(&base(), &mine, &changed);
    assert_eq!(clashes, ["tidy: - / Kept, with its changes"]);
    assert_eq!(my_way, mine);
    assert_eq!(diff::between(&changed, &their_way, &catalog()), diff::Diff::default());

    let linked = edited(&base(), |document| add(document, "more", "write", "tidy"));
    let (clashes, my_way, their_way) = merged(&base(), &linked, &mine);
    assert_eq!(clashes, ["tidy: Kept, with its changes / -"]);
    assert_eq!((inputs(&my_way, "more"), inputs(&their_way, "more")), (vec!["tidy".to_owned()], vec![]));
}

/// The base after a few edits, each given as what to do, to which stage, and with which number.
fn edits() -> impl Strategy<Value = Pipeline> {
    prop::collection::vec((0..8_u8, 0..8_usize, 0..4_usize), 0..6).prop_map(|edits| {
        let mut document = base();
        for (what, at, number) in edits {
            let Some(id) = document.stages.get(at % document.stages.len().max(1)).map(|stage| stage.id.clone()) else {
                break;
            };
            let has_new = document.stage("new").is_some();
            let rows = document.stage_mut("split").and_then(|split| split.settings["routes"].as_array_mut());
            match (what, rows) {
                (0, Some(rows)) if number < rows.len() => drop(rows.remove(number)),
                (1, Some(rows)) if number < rows.len() => rows[number]["condition"] = json!(format!("${{{at}}}")),
                (2, Some(rows)) => rows.push(json!({ "output": (rows.len() + 3).to_string(), "condition": at })),
                (3, _) => document.remove_stage(&id),
                (4, _) if !has_new => add(&mut document, "new", "change", &id),
                (5, _) => document.stage_mut(&id).unwrap().preconditions.push(number.to_string()),
                (6, _) => drop(document.parameters.insert(format!("P{number}"), at.to_string())),
                _ => document.stage_mut(&id).unwrap().name = format!("Name {number}"),
            }
        }
        document
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_unrelated_edit_merges_with_anything(mine in edits()) {
        let describe = |document: &mut Pipeline| document.description = "Theirs".to_owned();
        let (theirs, both) = (edited(&base(), describe), edited(&mine, describe));
        prop_assert_eq!(merged(&base(), &mine, &theirs), (vec![], both.clone(), both.clone()));
        prop_assert!(changes(&both, &merged(&base(), &theirs, &mine).1).is_empty());
    }

    #[test]
    fn a_merge_leaves_no_link_to_a_missing_stage(mine in edits(), theirs in edits()) {
        let (clashes, my_way, their_way) = merged(&base(), &mine, &theirs);
        prop_assert_eq!(clashes.is_empty(), my_way == their_way);
        for joined in [my_way, their_way] {
            for stage in &joined.stages {
                prop_assert!(stage.inputs.iter().all(|port| joined.stage(&port.stage).is_some()), "{stage:?}");
                prop_assert!(joined.layout.contains_key(&stage.id));
            }
        }
    }
}

#[test]
fn swapping_set_based_inputs_is_a_change_that_shows_and_survives_a_merge() {
    let (base, mut catalog) = (edited(&base(), |document| document.stages[3].inputs.truncate(2)), catalog());
    let swapped = edited(&base, |document| document.stages[3].inputs.reverse());
    assert!(diff::between(&base, &swapped, &catalog).sections.is_empty());

    catalog.engine = EngineType::Transformer;
    let [base, swapped] = [base, swapped].map(|document| Pipeline { engine: catalog.engine, ..document });
    catalog.stages[3].inputs = vec!["left".to_owned(), "right".to_owned()];
    let line = diff::between(&base, &swapped, &catalog).sections.remove(0).lines.remove(0);
    assert_eq!((&*line.label, line.old.as_deref()), ("out, input left", Some("tidy")));
    for (mine, theirs) in [(&base, &swapped), (&swapped, &base)] {
        let merge = Merge { base: &base, mine, theirs, catalog: &catalog };
        assert_eq!(inputs(&merge.document(&[]), "out"), ["split.2", "tidy"]);
    }
}
