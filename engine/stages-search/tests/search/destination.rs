//! Writing documents.

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, destination_trials, records};

use crate::{Index, PATIENCE, bench, call, documents_of, error_codes, example, stages};

const ID: &str = "${record:value('/id')}";

impl DestinationRig for Index {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        self.stage("elasticsearch_destination", json!({"id": ID}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"id": "not a number"}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        self.documents().iter().map(|document| document["id"].as_i64().unwrap()).collect()
    }
}

destination_trials!(trials, Index::new());

fn change(operation: &str, value: Json) -> Record {
    let mut record = records(&value.to_string()).remove(0);
    record.header.set_attribute("sdc.operation.type", operation);
    record
}

#[test]
fn the_example_gives_its_output() {
    let (index, bench, (settings, input, output)) = (Index::new(), bench(), example("elasticsearch_destination"));
    bench.feed.add_json(input);
    assert_eq!(bench.preview(&index.writing(settings.clone())).failure, None);
    assert!(index.documents().is_empty());
    bench.run(&index.writing(settings));
    assert_eq!(index.documents(), output);
}

#[test]
fn each_record_has_its_own_operation_and_its_own_fate() {
    let (index, bench) = (Index::new(), bench());
    bench.feed.add([
        change("1", json!({"id": 1, "a": 1})),
        change("3", json!({"id": 1, "b": 2})),
        change("8", json!({"id": 2, "a": 1})),
        change("4", json!({"id": 2, "b": "2"})),
        change("", json!({"id": 3})),
        change("2", json!({"id": 3})),
        change("2", json!({"id": 4})),
        change("7", json!({"id": 5})),
        change("2", json!({"no": "id"})),
        change("4", json!({"id": "9".repeat(600)})),
        change("4", json!([1])),
        change("1", json!({"id": 1})),
        change("3", json!({"id": 6})),
    ]);
    bench.run(&index.writing(json!({"id": ID})));
    assert_eq!(index.documents(), [json!({"id": 1, "a": 1, "b": 2}), json!({"id": 2, "b": "2"})]);
    assert_eq!(error_codes(&bench), ["13", "19", "05", "15", "16", "16"].map(|code| format!("ELASTICSEARCH_{code}")));
    assert!(bench.errors()[4].error.message.contains("already exists"));
}

#[test]
fn a_records_values_pick_its_index_and_cannot_add_to_the_request() {
    let (index, bench) = (Index::new(), bench());
    let sly = "a\"}}\n{\"delete\":{\"_id\":\"1";
    bench.feed.add_json([json!({"id": 1, "key": sly, "to": "x"}), json!({"id": 2, "key": "b", "to": "NOT ALLOWED"})]);
    bench.run(&index.writing(json!({
        "index": format!("{}-${{record:value('/to')}}-${{YYYY()}}.${{hh()}}", index.name), "time_zone": "Asia/Tokyo",
        "time_basis": "${time:millisecondsToDateTime(1000000000000)}", "id": "${record:value('/key')}", "routing": ID,
        "parameters": [{"name": "refresh", "value": "true"}], "retries": 8,
    })));
    let hit = call("GET", &format!("{}-x-2001.10/_search", index.name), String::new())["hits"]["hits"][0].take();
    assert_eq!((&hit["_id"], &hit["_routing"]), (&json!(sly), &json!("1")));
    assert_eq!(error_codes(&bench), ["ELASTICSEARCH_16"]);
}

#[test]
fn what_would_meet_every_document_fails_the_run_and_costs_no_record() {
    let (index, bench) = (Index::new(), bench());
    let block = |is_on| {
        call("PUT", &format!("{}/_settings?{PATIENCE}", index.name), json!({"blocks.write": is_on}).to_string())
    };
    bench.feed.add_json([json!({"id": 1})]);
    let through_nothing = index.writing(json!({"parameters": [{"name": "pipeline", "value": "missing"}]}));
    assert_eq!(bench.try_run(&through_nothing).failure().code, "ELASTICSEARCH_17");
    block(true);
    assert!(bench.try_run(&index.writing(json!({}))).failure().message.contains("cluster_block_exception"));
    block(false);
    bench.run(&index.writing(json!({})));
    assert_eq!((documents_of(&index.name), error_codes(&bench)), (vec![json!({"id": 1})], vec![]));
}
