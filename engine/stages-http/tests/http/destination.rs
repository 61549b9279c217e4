//! The HTTP Client destination.

use millrace_stage::{Json, json};
use millrace_trials::stage;

use crate::site::{Site, gunzip, status};
use crate::{around, bench, error_codes, run, with};

/// Each request as its method, target, content type and body.
fn sent(settings: Json, input: impl IntoIterator<Item = Json>) -> Vec<String> {
    let site = Site::new(|_| "");
    let (_, ran) = run("http_destination", with(json!({"url": site.url()}), settings), input);
    assert_eq!((ran.outcome, ran.counts.records.error), (millrace_protocol::Outcome::Finished, 0));
    site.seen()
        .iter()
        .map(|it| format!("{} {} {} {}", it.method, it.target, it.header("content-type"), it.text()))
        .collect()
}

#[test]
fn records_share_a_request_while_it_is_the_same_and_has_room() {
    let input = || ["a", "a", "a", "b"].map(|to| json!({"to": to}));
    let settings = json!({"path": "/${record:value('/to')}", "records_per_request": 2, "format": "delimited"});
    assert_eq!(
        sent(settings.clone(), input()).iter().map(|request| request.replace('\r', "")).collect::<Vec<_>>(),
        ["POST /a text/csv to\na\na\n", "POST /a text/csv to\na\n", "POST /b text/csv to\nb\n"]
    );
    let as_imported =
        json!({"first_record_decides": true, "records_per_request": 9, "format": "json", "json_content": "array"});
    let requests = sent(with(settings, as_imported), input());
    let body = requests[0].strip_prefix("POST /a application/json ").unwrap();
    assert_eq!((requests.len(), serde_json::from_str::<Json>(body).unwrap()), (1, json!(input())));
}

#[test]
fn the_method_decides_whether_there_is_a_body() {
    let settings =
        json!({"method": "expression", "method_expression": "${record:value('/how')}", "content_type": "a/b"});
    assert_eq!(
        sent(settings, ["PUT", "DELETE"].map(|how| json!({"how": how}))),
        [r#"PUT / a/b {"how":"PUT"}"#, "DELETE /  "]
    );
}

#[test]
fn a_record_that_cannot_be_written_is_left_out_and_a_refusal_takes_the_whole_request() {
    let site = Site::new(|seen| (status(if seen.number == 0 { 200 } else { 422 }), "not these"));
    let settings = json!({"url": site.url(), "records_per_request": 2, "format": "text", "compress": true});
    let input = [json!({"text": "a"}), json!({}), json!({"text": "b"}), json!({"text": "c"}), json!({"text": "d"})];
    let (bench, ran) = run("http_destination", settings, input);
    assert_eq!((gunzip(&site.seen()[0].body).as_str(), site.seen()[0].header("content-encoding")), ("a\nb\n", "gzip"));
    assert_eq!(
        (ran.counts.records.output, &error_codes(&bench)[1..]),
        (2, &["HTTP_40", "HTTP_40"].map(String::from)[..])
    );
    assert!(bench.errors()[1].error.message.contains("422 Unprocessable Entity. not these"));
}

#[test]
fn a_redirect_is_followed_only_where_the_records_are_not_lost() {
    let site = Site::new(|seen| (status(seen.target[1..].parse().unwrap()), [("location", "/200")]));
    let settings = json!({"url": site.url(), "path": "/${record:value('/status')}"});
    let (bench, _) = run("http_destination", settings, [307, 303, 302].map(|status| json!({"status": status})));
    let seen: Vec<_> = site.seen().iter().map(|it| format!("{} {} {}", it.method, it.target, it.body.len())).collect();
    assert_eq!(seen, ["POST /307 14", "POST /200 14", "POST /303 14", "GET /200 0", "POST /302 14"]);
    assert_eq!(error_codes(&bench), ["HTTP_40"]);
}

#[test]
fn a_preview_sends_nothing() {
    let (site, bench) = (Site::new(|_| ""), bench());
    bench.feed.add_json([json!({"id": 1})]);
    let preview = bench.preview(&around(stage("http_destination", json!({"url": site.url()}))));
    assert_eq!((preview.stages["feed"].outputs[0].len(), site.seen().len()), (1, 0));
}
