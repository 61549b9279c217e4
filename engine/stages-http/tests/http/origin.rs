//! The HTTP Client origin.

use axum::response::IntoResponse;
use millrace_model::Stage;
use millrace_protocol::Outcome;
use millrace_stage::{BatchLimit, Context, Json, Logic, Output, Upload, json};
use millrace_trials::{Link, free_port, stage};

use crate::site::{Site, endless, gzip, local, status};
use crate::{around, bench, blamed, error_codes, ids, run, with};

fn read(site: &Site, settings: Json) -> (millrace_trials::Bench, millrace_trials::Ran) {
    run("http_client", with(json!({"url": site.url()}), settings), [])
}

/// Page `number` of the ids 0 to 4, two on each.
fn page(number: usize) -> Vec<Json> {
    (0..5).skip(number * 2).take(2).map(|id| json!({"id": id})).collect()
}

fn number(seen: &crate::site::Seen) -> usize {
    seen.parameter("p").map_or(0, |number| number.parse().unwrap())
}

#[test]
fn each_poll_brings_its_records_with_the_responses_headers() {
    let site = Site::new(|seen| ([("etag", "v1"), ("x-total-count", "1")], json!({"id": seen.number}).to_string()));
    let bench = bench();
    let origin = Stage { events: true, ..stage("http_client", json!({"url": site.url(), "interval_millis": 10})) };
    let mut running = bench.start(&around(origin));
    running.until("three polls", |now| now.counts.records.input >= 3);
    running.stop();
    assert_eq!(ids(&bench)[..3], [0, 1, 2]);
    let attributes = json!(bench.sink.views()[0].attributes);
    assert_eq!([&attributes["ETag"], &attributes["X-Total-Count"], &attributes["HTTP-Status"]], ["v1", "1", "200"]);
    assert_eq!(bench.event_sink.values()[0], json!({"record-count": 1}));
}

#[test]
fn a_stream_gives_each_record_as_it_arrives_and_a_broken_one_holds_up_none() {
    let pieces = [
        "{\"id\"",
        ": 0, \"s\": \"}\\\"{\"}{\n  \"id\": 1",
        "\n}\r\n\r\n{\"id\": \"open\n",
        "{\"id\": 2}",
        "{\"id\": 3",
    ];
    let site = Site::new(move |_| endless(&pieces));
    let bench = bench();
    let mut running = bench.start(&around(stage("http_client", json!({"url": site.url(), "mode": "streaming"}))));
    running.until("four records", |now| now.counts.records.input == 4);
    running.stop();
    assert_eq!((ids(&bench), error_codes(&bench)), (vec![0, 1, 2], vec!["HTTP_00".to_owned()]));
}

#[test]
fn a_stream_that_falls_silent_is_opened_again_and_a_poll_that_does_fails() {
    let site = Site::new(|_| endless(&["a line\nhalf a"]));
    let settings = json!({"url": site.url(), "format": "text", "read_timeout_millis": 300, "retries": 100, "first_wait_millis": 1});
    let bench = bench();
    let mut running = bench.start(&around(stage("http_client", with(settings.clone(), json!({"mode": "streaming"})))));
    running.until("a second connection", |now| now.counts.records.input >= 2);
    running.stop();
    assert!(bench.sink.values().iter().all(|value| *value == json!({"text": "a line"})));
    assert_eq!(read(&site, settings).1.failure().code, "HTTP_18");
}

#[test]
fn a_response_that_is_cut_off_makes_no_record_of_its_last_piece() {
    let site = Site::new(|_| endless(&["{\"id\": 0}\n{\"id\": 1"]));
    let (link, bench) = (Link::to(site.port), bench());
    let mut running = bench.start(&around(stage("http_client", json!({"url": local(link.port()), "mode": "batch"}))));
    running.until("a record", |now| now.counts.records.input == 1);
    link.cut();
    let ran = running.end();
    assert_eq!((ran.failure().code.as_str(), ran.counts.records.error), ("HTTP_32", 0));
}

#[test]
fn each_way_of_paging_reads_every_result_once() {
    let site = Site::new(|seen| {
        let offset = seen.parameter("o").map(|offset| offset.parse::<usize>().unwrap().div_ceil(2));
        let at = offset.unwrap_or_else(|| number(seen));
        let next = (at < 2).then(|| format!("items?p={}", at + 1));
        let links =
            next.iter().map(|next| format!("</first>; rel=\"first\", <{next}>; title=\"a, b\"; rel=\"next last\""));
        let body = json!({"items": page(at), "next": next, "cursor": at + 1, "more": at < 2});
        ([("link", links.collect::<String>())], body.to_string())
    });
    let cursor = json!({"paging": "link_field", "link_field": "/cursor", "link_prefix": "?p=", "stop_condition": "${!record:value('/more')}"});
    for (paging, requests) in [
        (json!({"paging": "link_header"}), 3),
        (json!({"paging": "link_field", "link_field": "/next"}), 3),
        (cursor, 3),
        (json!({"paging": "page_number", "start_at": 1, "path": "/items?p=${startAt - 1}"}), 4),
        (json!({"paging": "offset", "path": "/items?o=${startAt}"}), 4),
        (json!({"paging": "page_number", "method": "post", "body": "p=${startAt}"}), 4),
    ] {
        let before = site.seen().len();
        let (bench, ran) =
            read(&site, with(json!({"mode": "batch", "path": "/items", "results_field": "/items"}), paging.clone()));
        assert_eq!((ran.outcome, ids(&bench)), (Outcome::Finished, vec![0, 1, 2, 3, 4]), "{paging}");
        assert_eq!(site.seen().len() - before, requests, "{paging}");
    }
}

#[test]
fn a_page_can_keep_its_other_fields_and_must_have_a_list() {
    let site = Site::new(|_| json!({"total": 5, "items": page(0)}).to_string());
    let (bench, _) = read(&site, json!({"paging": "link_header", "results_field": "/items", "keep_all_fields": true}));
    assert_eq!(bench.sink.values(), [json!({"total": 5, "items": {"id": 0}}), json!({"total": 5, "items": {"id": 1}})]);
    assert_eq!(read(&site, json!({"paging": "link_header", "results_field": "/total"})).1.failure().code, "HTTP_08");
    let lost = json!({"paging": "link_field", "link_field": "/next", "stop_condition": "${false}"});
    assert_eq!(read(&site, lost).1.failure().code, "HTTP_66");
}

#[test]
fn polling_carries_on_from_its_page_and_a_finished_batch_starts_again() {
    let site = Site::new(|seen| json!(page(number(seen))).to_string());
    for (mode, records) in [("polling", 5), ("batch", 10)] {
        let settings = json!({"url": site.url(), "mode": mode, "paging": "page_number", "path": "?p=${startAt}", "results_field": "/"});
        let (bench, pipeline) = (bench(), around(stage("http_client", settings)));
        bench.run(&pipeline);
        bench.run(&pipeline);
        assert_eq!(bench.sink.count(), records);
    }
}

#[test]
fn an_error_page_does_not_move_the_offset() {
    let site = Site::new(|seen| match seen.number {
        0 => "<html>Down for maintenance</html>".into_response(),
        1 => (status(404), "no such thing").into_response(),
        2 => "{\"id\": 0}".into_response(),
        _ => "".into_response(),
    });
    let settings = json!({"url": site.url(), "paging": "offset", "path": "?o=${startAt}"});
    let (bench, pipeline) = (bench(), around(stage("http_client", settings)));
    let errors: Vec<_> = (0..3).map(|_| bench.run(&pipeline).counts.records.error).collect();
    assert_eq!(
        (errors, site.targets()),
        (vec![1, 1, 0], ["/?o=0", "/?o=0", "/?o=0", "/?o=1"].map(String::from).to_vec())
    );
}

#[test]
fn part_of_a_response_is_passed_over_only_if_it_is_the_same() {
    let site = Site::new(|seen| if seen.number < 2 { "id\n0\n1\n2\n" } else { "id\n7\n8\n9\n" });
    let settings = json!({"url": site.url(), "format": "delimited"});
    let read_two = |offset: Option<&Json>| {
        let built = (millrace_stages_http::stages()[0].build)(settings.as_object().unwrap(), &Context::default());
        let Ok(Logic::Origin(mut origin)) = built else { panic!("it is an origin") };
        let mut output = Output::limited(BatchLimit { records: 2, bytes: usize::MAX, may_defer: false });
        origin.restore(offset).and_then(|()| origin.read(&mut output)).unwrap();
        (
            json!(output.lanes[0].iter().map(|record| record.to_preview().value["id"].clone()).collect::<Vec<_>>()),
            origin.offset(),
        )
    };
    let (first, offset) = read_two(None);
    assert_eq!(
        [first, read_two(Some(&offset)).0, read_two(Some(&offset)).0],
        [json!(["0", "1"]), json!(["2"]), json!(["7", "8"])]
    );
}

#[test]
fn a_refusal_is_an_error_record_or_a_field_and_head_gives_an_empty_record() {
    let site = Site::new(|seen| (status(if seen.method == "HEAD" { 200 } else { 404 }), "no such thing"));
    let (bench, _) = read(&site, json!({}));
    assert_eq!(
        (error_codes(&bench), &bench.errors()[0].error.record.value),
        (vec!["HTTP_01".to_owned()], &json!({"text": "no such thing"}))
    );
    assert_eq!(read(&site, json!({"error_field": "why"})).0.sink.values(), [json!({"why": "no such thing"})]);
    assert_eq!(read(&site, json!({"method": "head"})).0.sink.values(), [json!({})]);
}

#[test]
fn gzip_is_unpacked_up_to_the_limit() {
    let site = Site::new(|seen| {
        let text = if seen.target == "/large" { " ".repeat(3_000_000) } else { r#"[{"id": 1}]"#.to_owned() };
        ([("content-encoding", "gzip")], gzip(text.as_bytes()))
    });
    let settings = json!({"compress": true, "json_content": "array", "max_response_megabytes": 1});
    assert_eq!(ids(&read(&site, settings.clone()).0), [1]);
    assert_eq!(site.seen()[0].header("accept-encoding"), "gzip");
    assert!(read(&site, with(settings, json!({"path": "/large"}))).1.failure().message.contains("larger than 1 MB"));
}

#[test]
fn a_preview_shows_the_start_of_an_endless_stream() {
    let site = Site::new(|_| endless(&["{\"id\": 0}\n"]));
    let preview = bench().preview(&around(stage("http_client", json!({"url": site.url(), "mode": "streaming"}))));
    assert_eq!(preview.stages["http_client"].outputs[0][0].value, json!({"id": 0}));
}

#[test]
fn validation_blames_the_setting_at_fault_and_sends_no_request() {
    let site = Site::new(|_| "");
    for (settings, field) in [
        (json!({"url": ""}), "url"),
        (json!({"url": "ftp://127.0.0.1"}), "url"),
        (json!({"url": local(free_port())}), "url"),
        (json!({"proxy_url": local(free_port())}), "proxy_url"),
        (json!({"path": "/${record:value('/id')}"}), "path"),
        (json!({"path": "/${nothing}"}), "path"),
        (json!({"paging": "offset"}), "path"),
        (json!({"headers": [{"name": "a b"}]}), "headers[0].name"),
        (json!({"headers": [{"name": "Key", "value": "${credential:get('', '', 'key')}"}]}), "headers[0].value"),
        (json!({"actions": [{"status": "200"}]}), "actions[0].status"),
        (json!({"authentication": "bearer"}), "token"),
        (json!({"ca_certificate": "none"}), "ca_certificate"),
    ] {
        assert_eq!(blamed("http_client", with(json!({"url": site.url()}), settings.clone())), [field], "{settings}");
    }
    assert!(blamed("http_client", json!({"url": site.url()})).is_empty() && site.seen().is_empty());
}

#[test]
fn data_collectors_offset_is_taken_over() {
    let accept =
        |offset: Json| (millrace_stages_http::stages()[0].accept_offset)(&Default::default(), Upload::read(&offset)?);
    let theirs = json!({"version": 1, "offset": "url::https://api.example.com/a?p=3::params::ab::time::1::startAt::3"});
    let ours = json!({"page": {"start_at": 3, "link": "https://api.example.com/a?p=3"}});
    assert_eq!((accept(theirs), accept(ours.clone())), (Ok(ours.clone()), Ok(ours)));
    assert!(accept(json!({"file": "a"})).is_err() && accept(json!({"version": 1, "offset": "a::1"})).is_err());
}
