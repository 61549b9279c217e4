//! REST Service, HTTP Router and Send Response.

use millrace_model::{Feed, Pipeline, Port, Stage};
use millrace_stage::{Json, json};
use millrace_trials::{Bench, Running, free_port, pipeline, stage};

use crate::site::{Site, local, send};
use crate::{bench, error_codes, with};

fn service(settings: Json, after: impl IntoIterator<Item = Stage>) -> (Pipeline, String) {
    let port = free_port();
    (pipeline([stage("rest_service", with(json!({"port": port}), settings))].into_iter().chain(after)), local(port))
}

fn start(pipeline: &Pipeline) -> (Bench, Running) {
    let bench = bench();
    let mut running = bench.start(pipeline);
    running.until_started();
    (bench, running)
}

fn echo() -> [Stage; 1] {
    [stage("send_response", json!({}))]
}

fn respond(id: &str, input: Port, settings: Json) -> Stage {
    Stage { id: id.to_owned(), inputs: vec![input], ..stage("send_response", settings) }
}

#[test]
fn each_of_many_senders_gets_its_own_records_back() {
    for (one_at_a_time, delivery) in [(false, "at_least_once"), (true, "at_least_once"), (false, "at_most_once")] {
        // A destination that cannot take writes back makes at most once store each offset first.
        let site = Site::new(|_| "");
        let beside =
            Stage { inputs: vec![Port::main("rest_service")], ..stage("http_destination", json!({"url": site.url()})) };
        let (mut pipeline, url) = service(json!({"one_at_a_time": one_at_a_time}), echo().into_iter().chain([beside]));
        pipeline.settings.insert("delivery".to_owned(), delivery.into());
        let _run = start(&pipeline);
        std::thread::scope(|scope| {
            for (id, url) in (0..12).zip(std::iter::repeat(&url)) {
                scope.spawn(move || {
                    let reply = send("POST", url, &[], format!("{{\"id\": {id}}} {{\"id\": {}}}", -id));
                    assert_eq!(
                        reply.json(),
                        json!({"httpStatusCode": 200, "data": [{"id": id}, {"id": -id}], "error": []})
                    );
                });
            }
        });
    }
}

#[test]
fn routes_choose_the_status_and_headers() {
    let routes = json!([
        {"output": "one", "method": "get", "path": "/orders/{id}"},
        {"output": "new", "method": "post", "path": "/orders"},
        {"output": "files", "path": "/files/*"},
    ]);
    let from = |output| Port::new("http_router", output);
    let stages = [
        stage("http_router", json!({"routes": routes})),
        Stage { inputs: vec![from("one")], ..stage("sink", Json::Null) },
        respond(
            "created",
            from("new"),
            json!({"status": 201, "headers": [{"name": "Location", "value": "/orders/1"}]}),
        ),
        respond("accepted", from("files"), json!({"status": 202})),
        respond("unknown", from("default"), json!({"status": 404})),
    ];
    let (pipeline, url) = service(json!({}), stages);
    let (bench, _running) = start(&pipeline);
    let call = |method, path| send(method, &format!("{url}{path}"), &[], "");
    assert_eq!(call("GET", "/orders/a%20b/").json(), json!({"httpStatusCode": 200, "data": [], "error": []}));
    let attributes = json!(bench.sink.views()[0].attributes);
    assert_eq!([&attributes["path.id"], &attributes["emptyPayloadRecord"]], ["a b", "true"]);
    let created = send("POST", &format!("{url}/orders"), &[], "{} {}");
    assert_eq!((created.status, created.headers.get_all("location").iter().count()), (201, 1));
    let others = [("PUT", "/files/a/b"), ("GET", "/orders"), ("GET", "/orders/1/items"), ("DELETE", "/orders/1")];
    assert_eq!(others.map(|(method, path)| call(method, path).status), [202, 404, 404, 404]);
}

#[test]
fn error_records_are_answered_by_a_stage_that_reads_them() {
    let picky = Stage { required_fields: vec!["/id".to_owned()], ..stage("send_response", json!({})) };
    let (pipeline, url) = service(json!({}), [picky, respond("errors", Feed::Errors.port(), json!({"status": 422}))]);
    let _run = start(&pipeline);
    let mixed = send("POST", &url, &[], r#"{"id": 1} {"name": "a"}"#);
    let envelope = mixed.json();
    assert_eq!(
        (mixed.status, &envelope["data"], &envelope["error"]),
        (207, &json!([{"id": 1}]), &json!([{"name": "a"}]))
    );
    assert!(envelope["errorMessage"].as_str().unwrap().contains("/id"), "{envelope}");
    assert_eq!(send("POST", &url, &[], "{oops").status, 422);
}

#[test]
fn without_such_a_stage_a_body_that_cannot_be_read_is_a_bad_request() {
    let (pipeline, url) = service(json!({}), echo());
    let _run = start(&pipeline);
    let reply = send("POST", &url, &[], "{oops");
    assert!(
        reply.status == 400 && reply.json()["errorMessage"].as_str().unwrap().contains("not valid JSON"),
        "{reply:?}"
    );
}

#[test]
fn an_answer_may_be_raw_an_array_or_xml() {
    let answer = |settings| {
        let (pipeline, url) = service(settings, echo());
        let _run = start(&pipeline);
        let reply = send("POST", &url, &[], r#"{"a": 1} {"a": 2}"#);
        format!(
            "{} {}",
            reply.headers["content-type"].to_str().unwrap(),
            reply.text.split_whitespace().collect::<String>()
        )
    };
    assert_eq!(answer(json!({"raw_response": true})), r#"application/json {"a":1}{"a":2}"#);
    assert_eq!(
        answer(json!({"raw_response": true, "response_format": "json_array"})),
        r#"application/json [{"a":1},{"a":2}]"#
    );
    let xml = answer(json!({"response_format": "xml"}));
    assert!(
        xml.starts_with("application/xml")
            && xml.contains("<response><httpStatusCode>200</httpStatusCode><data><a>1</a></data>"),
        "{xml}"
    );
}

#[test]
fn a_record_that_stems_from_no_request_is_answered_only_one_at_a_time() {
    for (one_at_a_time, answered) in [(true, 1), (false, 0)] {
        let mut stages = vec![Stage { events: true, ..stage("to_event", Json::Null) }];
        stages.push(respond("reply", Port::new("to_event", millrace_model::EVENT_OUTPUT), json!({})));
        let (pipeline, url) = service(json!({"one_at_a_time": one_at_a_time}), stages);
        let (bench, running) = start(&pipeline);
        assert_eq!(send("POST", &url, &[], "{}").json()["data"].as_array().unwrap().len(), answered);
        running.stop();
        assert_eq!(error_codes(&bench), vec!["no_request"; 1 - answered]);
    }
}

#[test]
fn the_request_that_finishes_a_run_is_still_answered() {
    let finisher = Stage { inputs: vec![Port::main("rest_service")], ..stage("pipeline_finisher", Json::Null) };
    for stages in [vec![finisher.clone()], echo().into_iter().chain([finisher]).collect()] {
        let (pipeline, url) = service(json!({}), stages);
        let (_bench, running) = start(&pipeline);
        assert_eq!(send("POST", &url, &[], r#"{"id": 1}"#).status, 200);
        assert_eq!(running.end().outcome, millrace_protocol::Outcome::Finished);
    }
}

#[test]
fn a_destination_can_answer_with_its_records_or_with_what_it_was_told() {
    let site = Site::new(|_| r#"{"stored": true}"#);
    for (respond_with, data) in [("records", json!([{"id": 1}])), ("answer", json!([{"stored": true}]))] {
        let (pipeline, url) =
            service(json!({}), [stage("http_destination", json!({"url": site.url(), "respond_with": respond_with}))]);
        let _run = start(&pipeline);
        assert_eq!(send("POST", &url, &[], r#"{"id": 1}"#).json()["data"], data);
    }
}
