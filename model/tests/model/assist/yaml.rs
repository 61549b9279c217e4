//! Editing an open document as YAML.

use millrace_model::assist::Ink;
use millrace_model::assist::yaml::{MAX_BYTES, apply, coloured_lines, difference, line_of, read};
use millrace_model::{Pipeline, Position};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{catalog, pipeline};

const TEXT: &str = "\
format: 1
name: Test
stages:
- id: in
  type: read
  settings:
    host: db
    key: millrace-secret:abc
- id: out
  type: write
  inputs: [in]
layout:
  in: {left: 8, top: 16}
  out: {left: 248, top: 16}
";

fn open() -> Pipeline {
    Pipeline::from_text(TEXT).unwrap()
}

/// `document`, after the text has had one replacement.
fn applied(document: &Pipeline, old: &str, new: &str) -> Pipeline {
    apply(document, &open(), &read(&TEXT.replacen(old, new, 1), document).unwrap(), &catalog())
}

#[test]
fn a_refusal_names_the_cause_and_its_line() {
    for (old, new, line, cause) in [
        ("host: db", "host: a: b", 7, "in quotes"),
        ("- id: in", "\t- id: in", 4, "indent with spaces"),
        ("inputs: [in]", "input: [in]", 11, "unknown field `input`"),
        ("inputs: [in]", "inputs: in", 11, "as `[a, b]`"),
        ("  type: write\n", "", 9, "missing field `type`"),
        ("left: 248", "left: far", 14, "far"),
        ("id: out", "id: in", 9, "two stages have the id `in`"),
        ("stages:", "kind: fragment\nstages:", 3, "its `kind` cannot be changed"),
        ("stages:", "engine: transformer\nstages:", 3, "its `engine` cannot be changed"),
        ("format: 1", "# New\nformat: 2", 2, "format 2"),
        (TEXT, "", 1, "not a pipeline"),
        (TEXT, &" ".repeat(MAX_BYTES + 1), 1, "longer than 8 MiB"),
    ] {
        let refusal = read(&TEXT.replacen(old, new, 1), &open()).unwrap_err();
        assert!(refusal.line == line && refusal.cause.contains(cause), "{cause}: {refusal:?}");
    }
}

#[test]
fn a_place_that_is_not_written_is_found_by_what_holds_it() {
    let places = ["stages[1]", "stages[0].settings.key", "stages[0].settings.batch", "stages[10]", "rules"];
    assert_eq!(places.map(|place| line_of(TEXT, place)), [9, 8, 6, 3, 1]);
}

#[test]
fn a_written_stage_gets_a_free_position_and_nothing_else_moves() {
    let added = applied(&open(), "layout:", "- {id: copy, type: write, inputs: [in]}\nlayout:");
    assert_eq!(added.layout["copy"], Position { x: 248, y: 136 });
    assert_eq!([added.layout["in"], added.layout["out"]], [open().layout["in"], open().layout["out"]]);
    assert_eq!(added.stages[0].settings["key"], "millrace-secret:abc");

    let retyped = applied(&open(), "id: in", "id: inbox");
    assert_eq!((retyped.layout["inbox"], retyped.layout.len()), (open().layout["in"], 2));
    assert_eq!(applied(&open(), &TEXT[TEXT.find("layout").unwrap()..], ""), open());
}

#[test]
fn what_changed_elsewhere_since_the_text_was_written_stays() {
    let mut drawn = open();
    drawn.stages[1].name = "Bin".to_owned();
    drawn.layout["out"].y = 400;
    let mut expected = drawn.clone();
    expected.stages[0].settings["host"] = "other".into();
    assert_eq!(applied(&drawn, "host: db", "host: other"), expected);
}

#[test]
fn keys_values_and_comments_are_told_apart() {
    let text = "a: 1 # why\n- 'k: #': \"v # \\\" \"\n  data: |\n    x: true\n\n    # no\n  url: x://y#z\nb: ${RATE}";
    let lines = coloured_lines(text, 0..99);
    let inked = |ink: Ink| -> Vec<_> {
        lines.iter().flatten().filter(|run| run.ink == ink).map(|run| run.text.trim()).collect()
    };
    assert_eq!(inked(Ink::Key), ["a:", "'k: #':", "data:", "url:", "b:"]);
    assert_eq!(inked(Ink::Comment), ["# why"]);
    assert_eq!(inked(Ink::Constant), ["1"]);
    assert_eq!(inked(Ink::Quoted), [r#""v # \" ""#]);
    assert_eq!(inked(Ink::Name), ["RATE"]);
    assert_eq!(coloured_lines(text, 3..7), lines[3..7]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_coloured_whole_and_refused_at_one_of_its_lines(text in r#"(- |: |\$\{|[ \n#:'"\\|\[{}*&a1é😀\u{a0}]){0,24}"#) {
        let lines = coloured_lines(&text, 0..99).into_iter().map(|runs| runs.into_iter().map(|run| run.text).collect());
        prop_assert_eq!(&lines.collect::<Vec<String>>().join("\n"), &text);
        prop_assert!((1..=text.split('\n').count()).contains(&read(&text, &open()).unwrap_err().line));
    }

    #[test]
    fn a_difference_turns_one_text_into_the_other(mut old in "[aéè😀😁]{0,6}", new in "[aéè😀😁]{0,6}") {
        let (span, replacement) = difference(&old, &new);
        prop_assert!(old != new || (span.is_empty() && replacement.is_empty()));
        old.replace_range(span, replacement);
        prop_assert_eq!(old, new);
    }
}

#[test]
fn a_published_fragment_cannot_be_changed_inside_its_box() {
    let open = pipeline(
        "stages:
  - id: box
    type: fragment
    fragment:
      source: {id: f, version: v, number: '1'}
      prefix: ''
      document: {format: 1, name: Inner, kind: fragment, stages: [{id: tidy, type: change}]}",
    );
    let text = open.to_yaml();
    assert!(read(&text.replace("id: box", "id: renamed"), &open).is_ok());
    assert!(read(&text.replace("type: change", "type: write"), &open).unwrap_err().cause.contains("edit the fragment"));
}
