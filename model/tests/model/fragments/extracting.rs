//! Making a fragment of selected stages.

use std::collections::BTreeSet;

use millrace_model::{ExtractRefusal, FragmentUse, Pipeline, Position, STAGE_HEIGHT, STAGE_WIDTH, validate};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::{SORTER, host_of, links};
use crate::{ROUTED, catalog, pipeline};

fn ids(ids: &[&str]) -> Vec<String> {
    ids.iter().map(|&id| id.to_owned()).collect()
}

fn extract(host: &mut Pipeline, stages: &[String]) -> Result<Pipeline, ExtractRefusal> {
    let document = host.fragment_from(&catalog(), stages, "Part")?;
    let used = FragmentUse { source: None, prefix: String::new(), document: document.clone() };
    host.replace_with_fragment(&catalog(), stages, used).map(|_| document)
}

#[test]
fn the_fragment_takes_the_parameters_and_rules_of_its_stages() {
    let rules = "
rules:
  - {id: inside, kind: data, on: split.1, condition: '${SHARE > 0}'}
  - {id: leaving, kind: data, on: tidy, condition: '${true}'}
  - {id: entering, kind: data, on: in, condition: '${true}'}
  - {id: measure, kind: metric, condition: '${true}'}";
    let parameters = "parameters: {DB: db, BASE: '1', LIMIT: '${BASE}', SHARE: '5'}";
    let mut host = pipeline(&format!("{parameters}{rules}{}", ROUTED.replace("> 1", "> LIMIT")));
    host.rules[3].set_measured_stage("tidy");
    let fragment = extract(&mut host, &ids(&["tidy", "split"])).unwrap();

    assert_eq!(fragment.parameters.keys().collect::<Vec<_>>(), ["BASE", "LIMIT", "SHARE"]);
    assert_eq!(fragment.rules.iter().map(|rule| &rule.id).collect::<Vec<_>>(), ["inside", "measure"]);
    assert_eq!(json!(host.rules.iter().map(|rule| &rule.on).collect::<Vec<_>>()), json!(["part_01.tidy", "in"]));
    let expected = ["in > part_01", "part_01.tidy > out", "part_01.split.2 > out", "part_01.split.default > out"];
    assert_eq!(links(&host), expected);
    assert_eq!(host.expanded(&catalog()).rules[3].measured_stage().as_deref(), Some("part_01_tidy"));
}

#[test]
fn a_selection_that_no_box_can_stand_for_is_refused_with_the_reason() {
    use ExtractRefusal::*;
    let stages = "
stages:
  - {id: in, type: read}
  - {id: a, type: change, inputs: [in]}
  - {id: b, type: change, inputs: [a]}
  - {id: c, type: write, inputs: [a]}
  - {id: bad, type: change, inputs: [pipeline.errors]}
  - {id: d, type: change, inputs: [bad]}
  - {id: e, type: write, inputs: [d]}
  - {id: f, type: write, inputs: [b, d]}";
    for (selected, refusal) in [
        (&[][..], Empty),
        (&["in", "b"], TwoEntries("in".into(), "b".into())),
        (&["bad", "d", "f"], FedFromBothSides("f".into())),
        (&["a", "b"], ReadOnBothSides("a".into())),
        (&["bad", "e"], Cycle),
    ] {
        let mut host = pipeline(stages);
        assert_eq!(extract(&mut host, &ids(selected)), Err(refusal));
        assert_eq!(host, pipeline(stages));
    }
    assert_eq!(extract(&mut host_of(SORTER), &ids(&["mask_pii_01"])), Err(Nested("Mask PII".into())));
    assert_eq!(extract(&mut pipeline(SORTER), &ids(&["tidy"])), Err(InsideFragment));

    let mut host = pipeline(stages);
    extract(&mut host, &ids(&["bad", "d"])).unwrap();
    assert!(links(&host).contains(&"pipeline.errors > part_01".to_owned()));
}

/// A valid pipeline: each stage reads one or two earlier outputs, and a destination reads those that are left.
fn grown(choices: &[(bool, usize, usize)]) -> Pipeline {
    let mut stages = vec![json!({"id": "s0", "type": "read", "settings": {"host": "${P0}"}})];
    let (mut ports, mut read) = (vec!["s0".to_owned()], BTreeSet::new());
    for (at, &(is_route, first, second)) in (1..).zip(choices) {
        let back = |steps: usize| ports[ports.len() - 1 - steps % ports.len()].clone();
        let inputs: BTreeSet<_> = [back(first)].into_iter().chain((second > 5).then(|| back(second))).collect();
        let (id, condition) = (format!("s{at}"), format!("${{P{} == 'P1'}}", at % 3));
        if is_route {
            let settings = json!({"routes": [{"output": "1", "condition": condition}]});
            stages.push(json!({"id": id, "type": "route", "inputs": inputs, "settings": settings}));
            ports.extend([format!("{id}.1"), format!("{id}.default")]);
        } else {
            stages.push(json!({"id": id, "type": "change", "inputs": inputs, "preconditions": [condition]}));
            ports.push(id);
        }
        read.extend(inputs);
    }
    ports.retain(|port| !read.contains(port));
    stages.push(json!({"id": "end", "type": "write", "inputs": ports}));
    let mut grown = pipeline(&format!("parameters: {{P0: a, P1: b, P2: '${{P1}}'}}\nstages: {}", json!(stages)));
    grown.arrange();
    grown
}

/// The stages as text, in no order and without the box's part in their ids.
fn meaning(pipeline: &Pipeline) -> BTreeSet<String> {
    pipeline.stages.iter().map(|stage| json!(stage).to_string().replace("part_01_", "")).collect()
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_box_expands_to_the_stages_that_it_replaced(
        choices in prop::collection::vec((any::<bool>(), 0..2usize, 0..8usize), 1..8),
        (start, length) in (0..8usize, 1..5usize),
    ) {
        let before = grown(&choices);
        let selected = before.stages.iter().skip(start % before.stages.len()).take(length);
        let selected: Vec<_> = selected.map(|stage| stage.id.clone()).collect();
        let mut after = before.clone();
        let fragment = extract(&mut after, &selected);
        prop_assume!(fragment.is_ok());

        let expanded = after.expanded(&catalog());
        prop_assert_eq!(meaning(&expanded), meaning(&before));
        prop_assert_eq!(&expanded.parameters, &before.parameters);
        after.set_fragment_prefix("part_01", "X_").unwrap();
        for document in [&fragment.unwrap(), &after, &after.expanded(&catalog())] {
            prop_assert_eq!(validate(document, &catalog()).issues, []);
        }
        let cards: Vec<_> = expanded.layout.values().collect();
        prop_assert_eq!(cards.len(), expanded.stages.len());
        for (at, a) in cards.iter().enumerate() {
            let is_apart = |b: &&Position| (a.x - b.x).abs() >= STAGE_WIDTH || (a.y - b.y).abs() >= STAGE_HEIGHT;
            prop_assert!(cards[..at].iter().all(is_apart), "{:?}", expanded.layout);
        }
    }
}
