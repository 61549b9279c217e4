//! The TCP Server origin.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use millrace_stage::{Json, json};
use millrace_trials::{Bench, free_port, stage};

use crate::{around, bench, error_codes, ids, with};

/// Sends the bytes in pieces of this size, and gives all that came back by the time that the server hung up.
fn talk(settings: Json, bytes: &[u8], piece: usize) -> (Bench, String) {
    let (bench, ports) = (bench(), [free_port(), free_port()]);
    let mut running = bench.start(&around(stage("tcp_server", with(json!({"ports": ports}), settings))));
    running.until_started();
    let (mut stream, mut acks) = (TcpStream::connect(("127.0.0.1", ports[1])).unwrap(), String::new());
    stream.set_nodelay(true).unwrap();
    for piece in bytes.chunks(piece) {
        _ = stream.write_all(piece);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    _ = stream.shutdown(Shutdown::Write).and_then(|()| stream.read_to_string(&mut acks));
    running.stop();
    (bench, acks)
}

#[test]
fn messages_are_found_however_they_are_cut_and_a_long_one_costs_no_other() {
    let long = "x".repeat(40);
    let separated = format!("{{\"id\": 1}}\0;\0;{long}\0;{{oops\0;{{\"id\": 2}}\0;{{\"id\": 3");
    let counted = format!("9 {{\"id\": 1}}\n40 {long}5 {{oops9 {{\"id\": 2}}9 {{\"id\"");
    for (settings, bytes) in
        [(json!({"message_separator": "\\u0000;"}), separated), (json!({"framing": "length"}), counted)]
    {
        for piece in [1, 7, 1000] {
            let (bench, _) = talk(with(json!({"max_message_bytes": 16}), settings.clone()), bytes.as_bytes(), piece);
            assert_eq!(ids(&bench), [1, 2], "{settings} by {piece}");
            assert_eq!(error_codes(&bench), ["TCP_07", "TCP_08", "TCP_07"], "{settings} by {piece}");
            assert_eq!(bench.errors()[0].error.record.value, json!({"text": &long[..16]}));
        }
    }
}

#[test]
fn a_length_that_is_none_ends_the_connection() {
    let (bench, _) = talk(json!({"framing": "length"}), b"9 {\"id\": 1}nine {\"id\": 2}", 1000);
    assert_eq!((ids(&bench), &bench.errors()[0].error.record.value), (vec![1], &json!({"text": "nine {\"id\": 2}"})));
}

#[test]
fn each_record_and_each_batch_is_acknowledged() {
    let settings =
        json!({"record_ack": "ok ${record:value('/id')};", "batch_ack": "${batchSize} up to ${record:value('/id')}."});
    let (bench, acks) = talk(settings, b"{\"id\": 1}\n{oops\n{\"id\": 2}\n{\"id\"", 1000);
    assert_eq!((acks.as_str(), error_codes(&bench)), ("ok 1;ok ;ok 2;3 up to 2.", vec!["TCP_08".to_owned()]));
}

#[test]
fn syslog_messages_get_data_collectors_fields() {
    let yesterday = jiff::Timestamp::now() - std::time::Duration::from_hours(24);
    let messages = [
        "<165>1 2003-10-11T22:14:15.003-07:00 web app - ID47 - started".to_owned(),
        format!("<34>{} db su: failed", yesterday.strftime("%b %e %H:%M:%S")),
        "<13>- lone now".to_owned(),
        "no priority".to_owned(),
        "<13>Sometime later on a host".to_owned(),
    ];
    let bytes: String = messages.iter().map(|message| format!("{} {message}", message.len())).collect();
    let (bench, _) = talk(json!({"syslog": true, "framing": "length"}), bytes.as_bytes(), 1000);
    let values = bench.sink.values();
    let fields = |at: usize| {
        json!(["facility", "severity", "version", "timestamp", "host", "remaining"].map(|name| &values[at][name]))
    };
    assert_eq!(fields(0), json!([20, 5, 1, 1_065_935_655_003_i64, "web", "app - ID47 - started"]));
    assert_eq!(fields(1), json!([4, 2, 0, yesterday.as_second() * 1000, "db", "su: failed"]));
    assert_eq!((&values[2]["host"], &values[2]["raw"]), (&json!("lone"), &json!(messages[2])));
    assert_eq!(values[0]["senderAddr"], format!("127.0.0.1:{}", values[0]["senderPort"]));
    assert_eq!(error_codes(&bench), ["SYSLOG_01", "SYSLOG_10"]);
}

#[test]
fn a_silent_sender_is_hung_up_on() {
    let (bench, port) = (bench(), free_port());
    let mut running = bench.start(&around(stage("tcp_server", json!({"ports": [port], "read_timeout_seconds": 1}))));
    running.until_started();
    assert_eq!(TcpStream::connect(("127.0.0.1", port)).unwrap().read(&mut [0]).unwrap(), 0);
}
