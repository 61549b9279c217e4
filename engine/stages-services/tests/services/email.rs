//! The Email executor, and its connection.

use millrace_model::{Pipeline, Stage};
use millrace_record::Record;
use millrace_stage::{Entry, Json, Role, json};
use millrace_trials::{DestinationRig, Link, destination_trials, records, service, stage};

use crate::{
    PASSWORD, bench, blamed, certificate, codes, contents, example, into, port, ran, stages, test_connection, unique,
    with, without_retries,
};

fn plain() -> Json {
    json!({"host": "127.0.0.1", "port": port("smtp"), "security": "none", "from": "millrace@example.test"})
}

fn guarded(security: &str) -> Json {
    let login = json!({"user": "sender", "password": PASSWORD, "ca_certificate": certificate("smtp")});
    with(with(plain(), login), json!({"security": security, "port": port(&format!("smtp_{security}"))}))
}

fn domain() -> String {
    format!("{}.test", unique())
}

fn mail_for(domain: &str) -> Vec<Json> {
    let lines = std::fs::read_to_string(format!("{}/{domain}", service("smtp_mail"))).unwrap_or_default();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The record gives every part.
fn mailer(server: Json) -> Stage {
    let part = |name: &str| format!("${{record:value('/{name}')}}");
    let message = json!({"to": [part("to"), part("too")], "subject": part("subject"), "body": part("body")});
    stage("email", with(server, json!({"messages": [message]})))
}

fn sending(server: Json) -> Pipeline {
    without_retries(into(mailer(server)))
}

struct Rig {
    domain: String,
    link: Link,
}

impl DestinationRig for Rig {
    const IS_EXACT: bool = false;

    /// As a destination, since what an executor takes is not counted as a pipeline's output.
    fn stages(&self) -> Vec<Entry> {
        let mut email = stages().into_iter().find(|entry| entry.about.stage_type == "email").unwrap();
        (email.about.role, email.definition.role) = (Role::Destination, Role::Destination);
        vec![email]
    }

    fn destination(&self) -> Stage {
        mailer(with(plain(), json!({"port": self.link.port()})))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn record(&self, id: i64) -> Record {
        records(&json!({"to": format!("a@{}", self.domain), "subject": id}).to_string()).remove(0)
    }

    fn bad_record(&self) -> Record {
        records(&json!({"to": format!("refused@{}", self.domain), "subject": 99}).to_string()).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        mail_for(&self.domain)
            .iter()
            .map(|mail| mail["headers"]["Subject"].as_str().unwrap().parse().unwrap())
            .collect()
    }
}

destination_trials!(trials, Rig { domain: domain(), link: Link::to(port("smtp")) });

#[test]
fn the_example_sends_one_message_and_a_preview_none() {
    let shown = example("email", guarded("starttls"));
    let pipeline = into(shown.stage);
    ran(&pipeline, shown.input).preview(&pipeline);
    let seen = |mail: Json| json!({"to": mail["to"], "subject": mail["headers"]["Subject"], "body": mail["body"].as_str().unwrap().trim()});
    assert_eq!(mail_for("example.com").into_iter().map(seen).collect::<Vec<_>>(), shown.output);
}

#[test]
fn text_arrives_as_it_was_written_over_tls() {
    let domain = domain();
    let (subject, body) = ("Größe ".repeat(30) + "☂", format!("één\r\n.\r\nQUIT\r\n{}\r\n", "long ".repeat(400) + "."));
    let (to, too) = (format!("Å Team <a@{domain}>"), format!("a@{domain}"));
    ran(&sending(guarded("tls")), [json!({"to": to, "too": too, "subject": subject, "body": body})]);
    let [mail] = mail_for(&domain).try_into().unwrap();
    assert_eq!((&mail["from"], &mail["to"]), (&json!("millrace@example.test"), &json!([too])));
    assert_eq!((&mail["headers"]["To"], &mail["headers"]["Subject"]), (&json!(to), &json!(subject)));
    assert_eq!(mail["body"].as_str().unwrap().trim_end(), body.trim_end());
    assert!(mail["headers"]["Message-ID"].as_str().unwrap().ends_with("@example.test>"));
}

#[test]
fn a_record_can_add_no_header_and_no_recipient() {
    let domain = domain();
    let (to, other) = (format!("a@{domain}"), format!("other@{domain}"));
    let bench = ran(
        &sending(plain()),
        [
            json!({"to": format!("{to}\r\nBcc: {other}")}),
            json!({"to": format!("\"x\r\nBcc: {other}\" <{to}>")}),
            json!({"to": format!("{to}, {other}")}),
            json!({"to": " "}),
            json!({"to": to, "subject": format!("Hi\r\nBcc: {other}"), "body": format!("Cc: {other}")}),
        ],
    );
    assert_eq!(codes(&bench), ["EMAIL_07"; 4]);
    let [mail] = mail_for(&domain).try_into().unwrap();
    assert_eq!(mail["to"], json!([to]));
    assert!(mail["headers"].get("Bcc").or(mail["headers"].get("Cc")).is_none(), "{mail}");
    assert_eq!(mail["headers"]["Subject"], format!("Hi  Bcc: {other}"));
}

#[test]
fn a_record_whose_expression_fails_sends_none_of_its_messages() {
    let to = json!([format!("a@{}", domain())]);
    let messages = json!([{"to": to}, {"to": to, "condition": "${record:value('/n') + 1 > 2}"}]);
    let pipeline = into(stage("email", with(plain(), json!({"messages": messages}))));
    assert_eq!(codes(&ran(&pipeline, [json!({"n": "x"}), json!({"n": 1}), json!({"n": 2})])), ["EMAIL_03"]);
    assert_eq!(mail_for(&to[0].as_str().unwrap()[2..]).len(), 3);
}

#[test]
fn a_refusal_for_now_fails_the_run_and_blames_no_record() {
    let bench = bench();
    bench.feed.add_json([json!({"to": "later@example.test"})]);
    let ran = bench.try_run(&sending(plain()));
    assert!(ran.failure().message.contains("451") && ran.counts.records.error == 0, "{ran:?}");
}

#[test]
fn validation_blames_the_setting_at_fault() {
    assert_eq!(
        test_connection("smtp", &guarded("tls")).unwrap(),
        "sink.test, which takes mail from millrace@example.test"
    );
    assert_eq!(contents("smtp", &plain()), ["millrace@example.test"]);
    let (bench, starttls) = (bench(), |more| with(guarded("starttls"), more));
    for (server, fault) in [
        (starttls(json!({"password": "wrong"})), "password smtp_failed"),
        (starttls(json!({"user": ""})), "user smtp_failed"),
        (starttls(json!({"ca_certificate": certificate("redis")})), "security smtp_failed"),
        (starttls(json!({"ca_certificate": "none"})), "ca_certificate bad_value"),
        (starttls(json!({"port": port("smtp")})), "security smtp_failed"),
        (with(guarded("tls"), json!({"ca_certificate": ""})), "host smtp_failed"),
        (with(plain(), json!({"from": "refused@example.test"})), "from smtp_failed"),
        (with(plain(), json!({"from": "nobody"})), "from bad_value"),
    ] {
        assert_eq!(blamed(&bench, &sending(server)), fault);
    }
    let mistyped =
        stage("email", with(plain(), json!({"messages": [{"to": ["a@example.test", "b at example.test"]}]})));
    assert_eq!(blamed(&bench, &into(mistyped)), "messages[0].to[1] bad_value");
}
