//! The HTTP Client processor.

use axum::body::Body;
use axum::response::IntoResponse;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, free_port};

use crate::site::{Site, local, status};
use crate::{error_codes, ids, run, with};

fn process(site: &Site, settings: Json, input: impl IntoIterator<Item = Json>) -> Bench {
    let (bench, ran) = run("http_processor", with(json!({"url": site.url()}), settings), input);
    assert_eq!(ran.outcome, millrace_protocol::Outcome::Finished);
    bench
}

fn responses(bench: &Bench) -> Json {
    bench.sink.values().iter().map(|value| value["response"].clone()).collect()
}

#[test]
fn a_records_value_stays_in_its_place_in_the_url() {
    let site = Site::new(|_| "{}");
    let value = "${record:value('/v')}";
    for (path, loose_values, given, target) in [
        (
            format!("/a/{value}?q={value}"),
            false,
            "x/y?z=1&ü #%41",
            "/a/x%2Fy%3Fz%3D1%26%C3%BC%20%23%2541?q=x%2Fy%3Fz%3D1%26%C3%BC%20%23%2541",
        ),
        (value.to_owned(), false, "@127.0.0.1:1", "/%40127.0.0.1%3A1"),
        (value.to_owned(), true, "@127.0.0.1:1", "/@127.0.0.1:1"),
        (value.to_owned(), true, "/a/b?c=d&e=f", "/a/b?c=d&e=f"),
        (format!("/a/{value}"), true, "b/c%20d 5%", "/a/b/c%20d%205%25"),
        (format!("/a?q={value}"), true, "b&c=d#", "/a?q=b%26c%3Dd%23"),
        ("a?q=${str:urlEncode(record:value('/v'), 'UTF-8')}".to_owned(), false, "b &c", "/a?q=b+%26c"),
    ] {
        process(&site, json!({"path": path, "loose_values": loose_values}), [json!({"v": given})]);
        assert_eq!(site.targets().last().unwrap(), target, "{path}");
    }
}

#[test]
fn a_value_that_would_leave_its_path_or_split_a_header_is_refused() {
    let site = Site::new(|_| "{}");
    let headers = json!([{"name": "X-Note", "value": "${record:value('/note')}"}]);
    let settings = json!({"path": "/a/${record:value('/v')}/b", "headers": headers, "loose_values": true});
    let input = [
        json!({"v": ".."}),
        json!({"v": "x/%2E%2e"}),
        json!({"v": "x", "note": "a\r\nX-More: b"}),
        json!({"v": "x", "note": "c"}),
    ];
    assert_eq!(error_codes(&process(&site, settings, input)), ["HTTP_06", "HTTP_06", "HTTP_53"]);
    assert_eq!(site.seen().iter().map(|seen| seen.header("x-note").to_owned()).collect::<Vec<_>>(), ["c"]);
}

#[test]
fn values_are_escaped_in_a_json_body_unless_they_are_to_be_loose() {
    let site = Site::new(|_| "{}");
    let settings = json!({"method": "expression", "method_expression": "${record:value('/how')}",
        "body": r#"{"a\"": "${record:value('/text')}", "n": ${record:value('/n')}}"#});
    let input = json!({"how": "patch", "text": "say \"hi\"\n", "n": 2});
    process(&site, settings.clone(), [input.clone()]);
    process(&site, with(settings, json!({"loose_values": true})), [input]);
    let seen = site.seen();
    assert_eq!((seen[0].method.as_str(), seen[0].header("content-type")), ("PATCH", "application/json"));
    assert_eq!(serde_json::from_str::<Json>(seen[0].text()).unwrap(), json!({"a\"": "say \"hi\"\n", "n": 2}));
    assert_eq!(seen[1].text(), "{\"a\\\"\": \"say \"hi\"\n\", \"n\": 2}");
}

#[test]
fn several_results_and_none_are_placed_as_asked() {
    let site = Site::new(|seen| if seen.target == "/none" { "[]" } else { "[1, 2]" });
    let results = |settings| responses(&process(&site, settings, [json!({"id": 1})]));
    assert_eq!(results(json!({})), json!([1]));
    assert_eq!(results(json!({"multiple_results": "list"})), json!([[1, 2]]));
    assert_eq!(results(json!({"multiple_results": "split"})), json!([1, 2]));
    assert_eq!(results(json!({"format": "text"})), json!(["[1, 2]"]));
    assert_eq!(process(&site, json!({"path": "/none"}), [json!({"id": 1})]).sink.values(), [json!({"id": 1})]);
    assert_eq!(error_codes(&process(&site, json!({"path": "/none", "no_result": "error"}), [json!({})])), ["HTTP_68"]);
}

#[test]
fn the_results_of_all_pages_are_gathered_for_each_record() {
    let site = Site::new(|seen| {
        let page: usize = seen.parameter("p").unwrap().parse().unwrap();
        json!({"page": page, "items": ([vec![1, 2], vec![3], vec![]][page])}).to_string()
    });
    let paged = json!({"path": "?p=${startAt}", "paging": "page_number", "results_field": "/items", "multiple_results": "list"});
    let results = |settings| responses(&process(&site, with(paged.clone(), settings), [json!({}), json!({})]));
    assert_eq!(results(json!({})), json!([[1, 2, 3], [1, 2, 3]]));
    assert_eq!(results(json!({"multiple_results": "first"})), json!([[1, 2], [1, 2]]));
    assert_eq!(
        results(json!({"multiple_results": "split", "keep_all_fields": true}))[1],
        json!({"page": 0, "items": [1, 2, 3]})
    );
}

#[test]
fn the_responses_headers_go_to_attributes_or_a_field() {
    let site = Site::new(|_| (status(201), [("location", "/7")], "{}"));
    let attributes = json!(process(&site, json!({"header_prefix": "api."}), [json!({})]).sink.views()[0].attributes);
    assert_eq!([&attributes["api.Location"], &attributes["HTTP-Status"]], ["/7", "201"]);
    let bench = process(&site, json!({"response_headers": "field"}), [json!({}), json!({"headers": 1})]);
    assert_eq!(
        (&bench.sink.values()[0]["headers"]["Location"], error_codes(&bench)),
        (&json!("/7"), vec!["HTTP_11".to_owned()])
    );
}

#[test]
fn a_bad_response_costs_only_its_own_record() {
    let site = Site::new(|seen| match seen.target.as_str() {
        "/0" => (status(404), "unknown"),
        "/1" => (status(200), "{oops"),
        "/2" => (status(200), ""),
        "/3" => (status(204), ""),
        _ => (status(200), "{}"),
    });
    let settings = json!({"path": "/${record:value('/id')}", "needs_body": true});
    let bench = process(&site, settings.clone(), (0..5).map(|id| json!({"id": id})));
    assert_eq!(
        (error_codes(&bench), ids(&bench)),
        (["HTTP_01", "HTTP_00", "HTTP_34"].map(String::from).to_vec(), vec![3, 4])
    );
    assert_eq!(
        responses(&process(&site, with(settings, json!({"error_field": "why"})), [json!({"id": 0})])),
        json!([{"why": "unknown"}])
    );
}

#[test]
fn parallel_requests_are_under_way_together_and_keep_the_order() {
    let barrier = std::sync::Arc::new(tokio::sync::Barrier::new(4));
    let site = Site::new(move |seen| {
        let (barrier, id) = (barrier.clone(), seen.target[1..].to_owned());
        let when_all_have_come = async move {
            barrier.wait().await;
            Ok::<_, std::io::Error>(id)
        };
        Body::from_stream(futures_util::stream::once(when_all_have_come)).into_response()
    });
    let bench = process(
        &site,
        json!({"path": "/${record:value('/id')}", "parallel_requests": 4}),
        (0..4).map(|id| json!({"id": id})),
    );
    assert_eq!((ids(&bench), responses(&bench)), (vec![0, 1, 2, 3], json!([0, 1, 2, 3])));
}

#[test]
fn a_record_may_give_the_whole_url_and_a_dead_one_is_its_own_fault() {
    let site = Site::new(|_| "7");
    let input =
        [json!({"url": local(free_port())}), json!({"url": "file:none"}), json!({"url": site.url() + "/a?b=c"})];
    let bench = process(&site, json!({"url": "", "path": "${record:value('/url')}"}), input);
    assert_eq!(
        (error_codes(&bench), responses(&bench)),
        (["HTTP_03", "HTTP_06"].map(String::from).to_vec(), json!([7]))
    );
    assert_eq!(site.targets(), ["/a?b=c"]);
}

#[test]
fn pages_that_never_end_make_an_error_record() {
    let site = Site::new(|seen| [("link", format!("</{}>; rel=next", seen.number % 2))]);
    let bench = process(&site, json!({"paging": "link_header", "multiple_results": "list"}), [json!({})]);
    assert_eq!((error_codes(&bench), site.seen().len()), (vec!["HTTP_03".to_owned()], 1000));
}
