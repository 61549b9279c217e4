//! The HTTP Server origin, and all that it shares with the REST Service.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use millrace_connect::ClientTls;
use millrace_stage::{Json, LongText, json};
use millrace_trials::{Bench, Certificates, Link, Running, free_port, pipeline, stage, until};

use crate::site::{Site, gzip, local, send, try_send};
use crate::{around, bench, blamed, ids, run, with};

fn serve(settings: Json) -> (Bench, Running, u16) {
    let (bench, port) = (bench(), free_port());
    let mut running = bench.start(&around(stage("http_server", with(json!({"port": port}), settings))));
    running.until_started();
    (bench, running, port)
}

/// The first line of the answer, or nothing if the connection is closed without one.
fn exchange(port: u16, request: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    _ = stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut answer));
    answer.lines().next().unwrap_or_default().to_owned()
}

#[test]
fn an_answer_means_that_the_records_are_checkpointed() {
    let (bench, running, port) = serve(json!({}));
    let lines: String = (0..2500).map(|id| format!("{{\"id\": {id}}}\n")).collect();
    let headers = [("x-trace-id", "7"), ("content-encoding", "gzip"), ("path", "/forged")];
    let reply = send("POST", &format!("{}/a%20b?c=d", local(port)), &headers, gzip(lines.as_bytes()));
    assert_eq!((reply.json(), running.progress().counts.records.output), (json!({"records": 2500, "errors": 0}), 2500));
    assert_eq!(ids(&bench), (0..2500).collect::<Vec<_>>());
    let attributes = json!(bench.sink.views()[0].attributes);
    let named = ["method", "path", "queryString", "remoteHost", "X-Trace-Id"].map(|name| attributes[name].clone());
    assert_eq!(named, ["POST", "/a b", "c=d", "127.0.0.1", "7"]);
    running.stop();
    TcpListener::bind(("127.0.0.1", port)).unwrap();
}

#[test]
fn bad_requests_get_the_status_that_says_why() {
    let (bench, running, port) = serve(json!({"max_request_megabytes": 1, "read_timeout_seconds": 2}));
    let status =
        |method, headers: &[(&str, &str)], body: &[u8]| send(method, &local(port), headers, body.to_vec()).status;
    let packed = [("content-encoding", "gzip")];
    assert_eq!([status("GET", &[], b""), status("DELETE", &[], b""), status("PUT", &[], b"")], [200, 405, 200]);
    assert_eq!([status("POST", &[], b"{oops"), status("POST", &[], b"{oops\n{\"id\": 1}")], [400, 200]);
    assert_eq!(status("POST", &[("content-encoding", "br")], b"{}"), 415);
    assert_eq!(status("POST", &packed, &gzip(b"{\"id\": 2}")[..20]), 400);
    assert_eq!(status("POST", &packed, &gzip(&vec![b' '; 1_000_001])), 413);
    assert_eq!(exchange(port, "POST / HTTP/1.1\r\nContent-Length: 1000001\r\n\r\n"), "HTTP/1.1 413 Payload Too Large");
    assert_eq!(
        exchange(port, "POST / HTTP/1.1\r\nContent-Length: 20\r\n\r\n{\"id\": 3}"),
        "HTTP/1.1 408 Request Timeout"
    );
    assert_eq!(exchange(port, "POST / HTT"), "");
    assert_eq!((running.stop().counts.records.error, ids(&bench)), (2, vec![1]));
}

#[test]
fn requests_wait_for_the_destination_up_to_a_limit_and_hear_of_a_halt() {
    let (site, bench, port) = (Site::new(|_| ""), bench(), free_port());
    let link = Link::to(site.port);
    link.hang();
    let origin = stage("http_server", json!({"port": port, "max_waiting_requests": 1}));
    let mut running = bench.start(&pipeline([origin, stage("http_destination", json!({"url": local(link.port())}))]));
    running.until_started();
    let senders = [(); 2].map(|()| std::thread::spawn(move || send("POST", &local(port), &[], "{}")));
    until("one to be refused", || senders.iter().any(|sender| sender.is_finished()).then_some(()));
    running.halt();
    let mut replies = senders.map(|sender| sender.join().unwrap());
    replies.sort_by_key(|reply| reply.text.contains("ended"));
    assert!(replies.iter().all(|reply| reply.status == 503 && reply.headers["retry-after"] == "1"), "{replies:?}");
    assert!(replies[0].text.contains("Too many") && replies[1].text.contains("ended"), "{replies:?}");
}

#[test]
fn a_connection_too_many_is_closed() {
    let (_bench, _running, port) = serve(json!({"max_connections": 1}));
    let ping = "GET / HTTP/1.1\r\nConnection: close\r\n\r\n";
    let idle = TcpStream::connect(("127.0.0.1", port)).unwrap();
    assert_eq!(exchange(port, ping), "");
    drop(idle);
    until("room for another", || (exchange(port, ping) == "HTTP/1.1 200 OK").then_some(()));
}

#[test]
fn only_senders_with_a_secret_get_in_and_it_stays_out_of_the_records() {
    let (bench, _running, port) = serve(json!({"application_ids": ["hidden-1", "hidden-2"], "id_in_url": true}));
    let post = |query: &str, headers: &[(&str, &str)]| send("POST", &(local(port) + query), headers, "{}").status;
    assert_eq!(
        [post("", &[]), post("", &[("x-sdc-application-id", "hidden")]), post("?sdcApplicationId=", &[])],
        [403; 3]
    );
    let admitted =
        [("x-sdc-application-id", "hidden-2"), ("authorization", "Bearer hidden-1")].map(|header| post("", &[header]));
    assert_eq!((admitted, post("?a=1&sdcApplicationId=hidden-1", &[])), ([200; 2], 200));
    assert_eq!((bench.sink.count(), json!(bench.sink.views()).to_string().contains("hidden")), (3, false));

    let (bench, _running, port) = serve(json!({"users": [{"user": "u", "password": "p"}]}));
    let statuses = ["", "Basic dTpx", "Basic dTpw"]
        .map(|login| send("POST", &local(port), &[("authorization", login)], "{}").status);
    assert_eq!((statuses, json!(bench.sink.views()).to_string().contains("dTpw")), ([401, 401, 200], false));
}

#[test]
fn tls_proves_the_server_to_the_client_and_the_client_to_the_server() {
    let Certificates { authority, certificate, key } = Certificates::generate();
    let server =
        json!({"tls": true, "certificate": certificate, "private_key": key, "client_ca_certificate": authority});
    let (bench, _running, port) = serve(server);
    let url = format!("https://127.0.0.1:{port}");
    let trusting = ClientTls { ca_certificate: LongText(authority.clone()), ..ClientTls::default() };
    assert!(try_send(&trusting, "POST", &url, &[], r#"{"id": 0}"#).is_err());

    let client = json!({"url": url, "client_certificate": certificate, "client_key": key, "retries": 0});
    let (_, ran) = run("http_destination", client.clone(), [json!({"id": 1})]);
    assert!(ran.failure().message.contains("certificate"), "{ran:?}");
    run("http_destination", with(client, json!({"ca_certificate": authority})), [json!({"id": 2})]);
    assert_eq!(ids(&bench), [2]);
}

#[test]
fn a_preview_waits_for_a_request_and_does_not_claim_to_have_stored_it() {
    let port = free_port();
    let sender = std::thread::spawn(move || {
        until("the preview to listen", || {
            try_send(&ClientTls::default(), "POST", &local(port), &[], r#"{"id": 1}"#).ok()
        })
    });
    let preview = bench().preview(&around(stage("http_server", json!({"port": port}))));
    assert_eq!(
        (&preview.stages["http_server"].outputs[0][0].value, sender.join().unwrap().status),
        (&json!({"id": 1}), 503)
    );
}

#[test]
fn validation_blames_the_setting_at_fault() {
    for (settings, field) in [
        (json!({"listen_address": "here"}), "listen_address"),
        (json!({"tls": true}), "certificate"),
        (json!({"users": [{"user": "u"}]}), "users[0].password"),
    ] {
        assert_eq!(blamed("http_server", with(json!({"port": free_port()}), settings)), [field]);
    }
}

#[test]
fn a_port_that_is_in_use_fails_a_run_but_not_the_validation_of_its_next_version() {
    let (taken, bench) = (TcpListener::bind("127.0.0.1:0").unwrap(), Bench::new(millrace_stages_http::stages()));
    let settings = json!({"port": taken.local_addr().unwrap().port()});
    let pipeline = pipeline([stage("http_server", settings), stage("sink", json!({}))]);
    assert_eq!(bench.validate_explicitly(&pipeline).issues, []);
    assert_eq!(bench.try_run(&pipeline).failure().code, "port_in_use");
}
