use std::time::Duration;

use millrace_model::Pipeline;
use millrace_stage::{Json, json};
use millrace_trials::{Link, stage};

use super::{ask, url};
use crate::{bench, blamed, codes, example, port, ran, through, unique, with, without_retries};

fn looking_up(lookups: Json, more: Json) -> Pipeline {
    through(stage("redis_lookup", with(json!({"url": url(), "lookups": lookups}), more)))
}

#[test]
fn the_example_adds_a_price_in_a_run_and_in_a_preview() {
    ask::<()>(&["SET", "price:pen", "1.50"]);
    let shown = example("redis_lookup", json!({"url": url()}));
    let pipeline = through(shown.stage);
    let bench = ran(&pipeline, shown.input);
    assert_eq!(bench.sink.values(), shown.output);
    assert_eq!(bench.preview(&pipeline).stages["redis_lookup"].outputs[0][0].value, shown.output[0]);
}

#[test]
fn each_type_is_read_and_another_type_is_an_error() {
    let name = unique();
    let key = |kind: &str| format!("{name}:{kind}");
    ask::<()>(&["RPUSH", &key("list"), "b", "a"]);
    ask::<()>(&["SADD", &key("set"), "y", "x", "z"]);
    ask::<()>(&["HSET", &key("hash"), "f", "1"]);
    ask::<()>(&["SETBIT", &key("string"), "0", "1"]);
    ask::<()>(&["SET", &key("wrong:list"), "text"]);
    let row = |kind: &str| json!({"key": format!("${{record:value('/k')}}:{kind}"), "field": format!("/{kind}"), "data_type": kind});
    let input = [json!({"k": key("wrong")}), json!({"k": name}), json!({"k": "absent"})];
    let bench = ran(&looking_up(json!(["list", "set", "hash", "string"].map(row)), json!({})), input);
    let found = json!({"k": name, "list": ["b", "a"], "set": ["x", "y", "z"], "hash": {"f": "1"}, "string": "gA=="});
    assert_eq!(bench.sink.values(), [found, json!({"k": "absent"})]);
    assert_eq!(bench.sink.views()[0].types["/string"], "BYTE_ARRAY");
    assert_eq!(codes(&bench), ["REDIS_LOOKUP_03"]);
}

#[test]
fn only_a_chained_key_sees_what_was_found_before_it() {
    let (first, second) = (unique(), unique());
    ask::<()>(&["MSET", &first, &second, &second, "end"]);
    let rows = json!([{"key": first, "field": "/a"}, {"key": "${record:value('/a')}", "field": "/b"}]);
    for (chained, found) in [(true, json!({"a": second, "b": "end"})), (false, json!({"a": second}))] {
        assert_eq!(ran(&looking_up(rows.clone(), json!({"chained": chained})), [json!({})]).sink.values(), [found]);
    }
    let unfit = json!([{"key": "${record:value('/n') + 1}", "field": "/a"}, {"key": first, "field": "/no/parent"}]);
    let bench = ran(&looking_up(unfit, json!({})), [json!({"n": "x"}), json!({"n": 1})]);
    assert_eq!(codes(&bench), ["LOOKUP_01", "LOOKUP_02"]);
}

/// What is found of a key that was there and of one that was not, after both have been set anew.
fn after_a_change(cache: Json, pause: Duration) -> Json {
    let (bench, there, absent) = (bench(), unique(), unique());
    let rows = json!([{"key": there, "field": "/there"}, {"key": absent, "field": "/absent"}]);
    ask::<()>(&["SET", &there, "old"]);
    bench.feed.add_json([json!({})]);
    let mut running = bench.start(&looking_up(rows, cache));
    running.until("a record", |_| bench.sink.count() == 1);
    ask::<()>(&["MSET", &there, "new", &absent, "new"]);
    std::thread::sleep(pause);
    bench.feed.add_json([json!({})]);
    running.until("another", |_| bench.sink.count() == 2);
    bench.sink.values().remove(1)
}

#[test]
fn the_cache_answers_until_it_expires_or_overflows() {
    let (fresh, at_once) = (json!({"there": "new", "absent": "new"}), Duration::ZERO);
    let lasting = |more| with(json!({"cache": true, "cache_ms": 3_600_000}), more);
    assert_eq!(after_a_change(json!({}), at_once), fresh);
    assert_eq!(after_a_change(lasting(json!({})), at_once), json!({"there": "old"}));
    assert_eq!(
        after_a_change(lasting(json!({"cache_misses": false})), at_once),
        json!({"there": "old", "absent": "new"})
    );
    assert_eq!(after_a_change(lasting(json!({"cache_size": 1})), at_once), fresh);
    for since in ["fetch", "use"] {
        let brief = lasting(json!({"cache_ms": 50, "cache_from": since}));
        assert_eq!(after_a_change(brief, Duration::from_millis(60)), fresh);
    }
}

#[test]
fn an_outage_fails_the_run_and_a_halt_ends_a_wait() {
    let (bench, link) = (bench(), Link::to(port("redis")));
    let by_link = json!({"url": format!("redis://127.0.0.1:{}", link.port())});
    let pipeline = without_retries(looking_up(json!([{"key": "k", "field": "/v"}]), by_link));
    let mut running = bench.start(&pipeline);
    running.until_started();
    link.hang();
    bench.feed.add_json([json!({})]);
    std::thread::sleep(Duration::from_millis(500));
    running.halt();

    let running = bench.start(&pipeline);
    link.cut();
    let ran = running.end();
    assert_eq!((ran.counts.records.error, bench.sink.count()), (0, 0), "{}", ran.failure());
    assert_eq!(blamed(&bench, &pipeline), "url REDIS_LOOKUP_01");
}
