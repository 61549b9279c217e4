//! A pipeline's tests, as the rest of the document changes.

use millrace_model::merge::Merge;
use millrace_model::testing::{self, Expected};
use millrace_model::{FragmentUse, Pipeline, Port, Stage, diff, validate};

use crate::{ROUTED, catalog, pipeline};

fn tested() -> Pipeline {
    let tests = "
parameters: {LIMIT: '1'}
tests:
  - name: Routes
    parameters: {LIMIT: 2}
    input: {records: [{a: 2}]}
    stand_ins: {tidy: [{}]}
    expect: {split.1: [{a: 2}], tidy: 1, out: 1}
    errors: [{stage: tidy}]";
    pipeline(&format!("{ROUTED}{tests}"))
}

fn edited(edit: impl FnOnce(&mut Pipeline)) -> Pipeline {
    let mut document = tested();
    edit(&mut document);
    document
}

fn warnings(document: &Pipeline) -> Vec<String> {
    validate(document, &catalog()).warnings.iter().map(ToString::to_string).collect()
}

#[test]
fn a_test_that_loses_its_stage_is_reported_and_kept() {
    assert_eq!(warnings(&tested()), [""; 0]);
    let healed = edited(|document| document.remove_and_heal("tidy"));
    assert_eq!(warnings(&healed), ["tests[0]: The test “Routes” will fail. There is no stage `tidy`."]);
    assert!(validate(&healed, &catalog()).is_valid() && healed.tests == tested().tests);
}

#[test]
fn a_test_follows_a_renamed_parameter_and_a_stage_into_a_fragment() {
    let (mut document, stages) = (tested(), ["tidy".to_owned()]);
    document.rename_parameter("LIMIT", "MOST").unwrap();
    let fragment = Pipeline { tests: tested().tests, ..document.fragment_from(&catalog(), &stages, "Tidy").unwrap() };
    let used = FragmentUse { source: None, prefix: String::new(), document: fragment };
    let id = document.replace_with_fragment(&catalog(), &stages, used).unwrap();
    assert_eq!(warnings(&document), [""; 0]);
    assert_eq!(Vec::from_iter(document.tests[0].expect.keys()), ["split.1", "tidy_01_tidy", "out"]);
    assert_eq!(document.tests[0].parameters["MOST"], "2");
    assert_eq!(document.fragment(&id).unwrap().document.tests, []);
}

#[test]
fn tests_are_compared_and_merged_part_by_part() {
    let (base, catalog) = (tested(), catalog());
    let expecting = |place: &str, count| {
        edited(|document| {
            document.tests[0].expect[place] = Expected::Count(count);
        })
    };
    let section = diff::between(&base, &expecting("out", 5), &catalog).sections.remove(0);
    let line = diff::Line { label: "Expected at out".into(), old: Some("1".into()), new: Some("5".into()) };
    assert_eq!((&*section.title, section.lines), ("Test: Routes", vec![line]));

    let merge = Merge { base: &base, mine: &expecting("out", 5), theirs: &expecting("tidy", 7), catalog: &catalog };
    let joined = &merge.document(&[]).tests[0].expect;
    assert_eq!((joined["out"].count(), joined["tidy"].count(), merge.clashes().len()), (5, 7, 0));
    let clashes = Merge { theirs: &expecting("out", 6), ..merge }.clashes();
    assert_eq!(clashes[0].place, "Test: Routes › Expected at out");
}

#[test]
fn two_authors_both_keep_a_new_test_and_mine_follows_my_stage() {
    let adding = |input: &str, count: u32| {
        edited(|document| {
            document.stages.push(Stage { inputs: vec![Port::main(input)], ..Stage::new("write", "write") });
            let test = format!("tests: [{{name: Preview, input: {{records: []}}, expect: {{write: {count}}}}}]");
            document.tests.extend(testing::from_yaml(&test).unwrap());
        })
    };
    let merge = Merge { base: &tested(), mine: &adding("in", 1), theirs: &adding("tidy", 2), catalog: &catalog() };
    let tests = merge.document(&[]).tests;
    let added = tests[1..].iter().map(|test| (test.name.as_str(), test.expect.first().unwrap().0.as_str()));
    assert_eq!(Vec::from_iter(added), [("Preview 2", "write_2"), ("Preview", "write")]);
}
