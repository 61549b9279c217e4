//! Reading documents.

use std::ops::Range;

use millrace_model::Stage;
use millrace_stage::{Entry, Json, Upload, json};
use millrace_trials::{Bench, Link, OriginRig, origin_trials, pipeline, stage, until};

use crate::{Index, bench, call, example, merged, stages};

impl OriginRig for Index {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        // The shards of an index do not show new documents at the same moment.
        let more = json!({"interval_seconds": 1, "batch_size": 100, "max_record_length": 50_000, "look_back": 300});
        self.stage("elasticsearch_origin", by("id", more))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.add(ids.map(|id| json!({"id": id, "text": text})));
    }

    fn supply_bad(&self) {
        self.add([json!({"id": 100, "text": "x".repeat(60_000)})]);
    }

    fn ids(&self, value: &Json) -> Vec<i64> {
        vec![value["_source"]["id"].as_i64().unwrap()]
    }
}

origin_trials!(trials, Index::new());

fn by(field: &str, more: Json) -> Json {
    merged(json!({"incremental": true, "offset_field": field}), more).into()
}

fn sorted_ids(bench: &Bench) -> Vec<i64> {
    let mut ids: Vec<_> = bench.sink.values().iter().map(|hit| hit["_source"]["id"].as_i64().unwrap()).collect();
    ids.sort_unstable();
    ids
}

fn open_searches(index: &Index) -> Json {
    call("GET", &format!("{}/_stats/search", index.name), String::new())["_all"]["total"]["search"]["scroll_current"]
        .take()
}

#[test]
fn the_example_gives_its_output() {
    let (index, bench, (settings, input, mut output)) = (Index::new(), bench(), example("elasticsearch_origin"));
    index.add(input);
    bench.run(&index.reading(settings));
    output[0]["_index"] = index.name.clone().into();
    assert_eq!(bench.sink.values(), output);
}

#[test]
fn a_batch_read_pages_through_its_query_tells_of_its_end_and_leaves_no_search_open() {
    let (index, bench) = (Index::new(), bench());
    index.add((0..50).map(|id| json!({"id": id})));
    let query = r#"{"query": {"range": {"id": {"lt": 25}}}, "sort": [{"id": "desc"}]}"#;
    let origin =
        Stage { events: true, ..index.stage("elasticsearch_origin", json!({"query": query, "batch_size": 7})) };
    let reading = pipeline([origin, stage("sink", Json::Null)]);
    assert_eq!(bench.preview(&reading).stages[0].outputs[0][0].value["sort"], json!([24]));
    assert_eq!(bench.start(&reading).end().counts.records.input, 25);
    assert_eq!(sorted_ids(&bench), Vec::from_iter(0..25));
    assert_eq!(bench.event_sink.values(), [json!({"record-count": 25, "error-count": 0})]);
    until("the searches to be freed", || (open_searches(&index) == 0).then_some(()));
}

#[test]
fn no_document_is_passed_over_or_repeated_on_a_tied_value_of_any_type() {
    let nanos = ["2020-01-01T00:00:00Z", "2020-01-02T00:00:00.000000500Z", "2020-01-03T00:00:00Z"];
    for (mapping, [initial, tied, later]) in [
        (json!({"type": "date", "format": "dd.MM.yyyy"}), ["01.01.2020", "02.01.2020", "03.01.2020"]),
        (json!({"type": "date_nanos"}), nanos),
        (json!({"type": "long"}), ["1", "9007199254740993", "9007199254740994"]),
        (json!({"type": "float"}), ["0", "0.1", "0.7"]),
        (json!({"type": "keyword"}), ["a", "b\"}", "c"]),
    ] {
        let (index, bench) = (Index::with(json!({"at": mapping})), bench());
        let query = r#"{"query": {"bool": {"filter": [{"range": {"at": {"gt": ${OFFSET}}}}]}}}"#;
        let reading = index.reading(by("at", json!({"query": query, "initial_offset": initial, "batch_size": 2})));
        index.add([json!({"id": -1, "at": initial}), json!({"id": -2})]);
        for (ids, value) in [(5..10, tied), (0..5, tied), (10..12, later), (12..13, later)] {
            index.add(ids.map(|id| json!({"id": id, "at": value})));
            bench.run(&reading);
        }
        assert_eq!(sorted_ids(&bench), Vec::from_iter(0..13), "{mapping}");
    }
}

#[test]
fn a_look_back_catches_what_arrives_behind_the_offset() {
    let (index, bench) = (Index::with(json!({"at": {"type": "date"}})), bench());
    let time = |millis: i64| 1_600_000_000_000 + millis;
    for (id, at) in [(0, 1000), (1, 900), (-1, 400), (2, 9000), (3, 8500), (-2, 7000), (2, 9100)] {
        index.add([json!({"id": id, "at": time(at)})]);
        bench.run(&index.reading(by("at", json!({"look_back": 1000, "initial_offset": time(500)}))));
    }
    assert_eq!(sorted_ids(&bench), [0, 1, 2, 2, 3]);
}

#[test]
fn more_ties_than_an_offset_can_name_are_repeated_after_a_restart_and_never_lost() {
    let (index, bench) = (Index::with(json!({"at": {"type": "long"}})), bench());
    let reading = index.reading(by("at", json!({})));
    index.add((0..2100).map(|id| json!({"id": id, "at": 1})));
    bench.run(&reading);
    index.add([json!({"id": 2100, "at": 1})]);
    bench.run(&reading);
    let mut ids = sorted_ids(&bench);
    assert_eq!(ids.len(), 2201);
    ids.dedup();
    assert_eq!(ids, Vec::from_iter(0..2101));
}

#[test]
fn an_offset_of_data_collector_gives_the_value_to_start_from() {
    let theirs = json!({"version": 2, "offsets": {"0": r#"{"scrollId": "abc", "timeOffset": "17"}"#}});
    let entry = stages().remove(0);
    let offset = (entry.accept_offset)(&Default::default(), Upload::read(&theirs).unwrap()).unwrap();
    let index = Index::new();
    index.add((15..20).map(|id| json!({"id": id})));
    let settings = index.stage("", by("id", json!({}))).settings;
    let Ok(millrace_stage::Logic::Origin(mut origin)) = (entry.build)(&settings, &Default::default()) else { panic!() };
    let mut output = millrace_stage::Output::new(1);
    origin.restore(Some(&offset)).unwrap();
    origin.read(&mut output).unwrap();
    assert_eq!(output.count(), 3);
}
