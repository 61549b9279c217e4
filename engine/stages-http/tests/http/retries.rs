//! Retries, the actions for statuses, and pacing.

use std::time::Duration;

use axum::response::IntoResponse;
use millrace_stage::{Json, json};
use millrace_trials::{stage, until};

use crate::site::{Site, endless, status};
use crate::{around, bench, error_codes, run, with};

fn look_up(site: &Site, settings: Json) -> (millrace_trials::Bench, millrace_trials::Ran) {
    run("http_processor", with(json!({"url": site.url()}), settings), [json!({})])
}

#[test]
fn no_retry_comes_before_retry_after_allows() {
    for actions in [json!([]), json!([{"status": "429", "action": "retry_now"}])] {
        let site = Site::new(|seen| (status(if seen.number == 0 { 429 } else { 200 }), [("retry-after", "1")], "7"));
        assert_eq!(look_up(&site, json!({"actions": actions})).0.sink.values(), [json!({"response": 7})]);
        assert!(site.seen()[1].at - site.seen()[0].at >= Duration::from_secs(1));
    }
    let closed = Site::new(|_| (status(503), [("retry-after", "86400")]));
    assert!(look_up(&closed, json!({})).1.failure().message.contains("more than an hour"));
}

#[test]
fn an_outage_fails_the_run_and_makes_no_error_record() {
    let site = Site::new(|_| (status(503), "about a record"));
    let (_, ran) = look_up(&site, json!({"retries": 2}));
    assert_eq!((ran.failure().code.as_str(), ran.counts.records.error, site.seen().len()), ("HTTP_32", 0, 3));
    assert!(!ran.failure().message.contains("about a record") && ran.detail.unwrap().contains("about a record"));
}

#[test]
fn each_action_does_what_it_says() {
    for (row, requests, code) in [
        (json!({"status": "500", "action": "fail"}), 1, "HTTP_14"),
        (json!({"status": "5xx", "action": "retry_now", "max_retries": 4}), 5, "HTTP_19"),
        (json!({"status": 500, "action": "retry_linear", "max_retries": 2, "wait_millis": 1}), 3, "HTTP_19"),
    ] {
        let site = Site::new(|_| status(500));
        assert_eq!(
            (look_up(&site, json!({"actions": [row]})).1.failure().code.as_str(), site.seen().len()),
            (code, requests)
        );
    }
    let site = Site::new(|_| status(503));
    assert_eq!(
        error_codes(&look_up(&site, json!({"actions": [{"status": "503", "action": "reject"}]})).0),
        ["HTTP_100"]
    );
}

#[test]
fn waits_double_and_requests_keep_to_the_rate_limit() {
    let site = Site::new(|seen| (status(if seen.number < 3 { 500 } else { 200 }), "7"));
    look_up(&site, json!({"actions": [{"status": "500", "wait_millis": 100}]}));
    assert!(site.seen()[3].at - site.seen()[2].at >= Duration::from_millis(400));

    let (site, started) = (Site::new(|_| "7"), std::time::Instant::now());
    run("http_processor", json!({"url": site.url(), "rate_limit": 4, "parallel_requests": 5}), vec![json!({}); 5]);
    assert!(site.seen()[4].at - started >= Duration::from_secs(1));
}

#[test]
fn a_timeout_is_retried_or_has_an_action_of_its_own() {
    let site = Site::new(|seen| if seen.number == 2 { "7".into_response() } else { endless(&[]) });
    let patient = json!({"read_timeout_millis": 1000, "actions": [{"status": "timeout", "action": "retry_now"}]});
    let hasty = json!({"request_timeout_seconds": 1, "actions": [{"status": "timeout", "action": "fail"}]});
    assert_eq!(look_up(&site, hasty).1.failure().code, "HTTP_18");
    assert_eq!(look_up(&site, patient).0.sink.values(), [json!({"response": 7})]);
}

#[test]
fn a_stop_ends_retries_that_have_no_limit_and_leaves_the_record_to_the_next_run() {
    let (site, bench) = (Site::new(|_| status(500)), bench());
    bench.feed.add_json([json!({})]);
    let actions = json!([{"status": "500", "action": "retry_linear", "wait_millis": 20, "max_retries": 0}]);
    let pipeline = around(stage("http_destination", json!({"url": site.url(), "actions": actions})));
    let (stop, (progress, watched)) =
        (tokio_util::sync::CancellationToken::new(), tokio::sync::watch::channel(Default::default()));
    let (runtime, launch, options, stopper) =
        (bench.runtime.clone(), bench.launch(&pipeline), bench.options(), stop.clone());
    let run = millrace_connect::spawn(async move { runtime.run(launch, options, stopper, progress).await });
    until("more retries than the default", || (site.seen().len() > 12).then_some(()));
    stop.cancel();
    until("the run's end", || run.is_finished().then_some(()));
    assert_eq!((watched.borrow().counts.records.input, watched.borrow().counts.records.error), (0, 0));
}
