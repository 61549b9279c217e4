//! The connection type, TLS, SASL and client properties.

use millrace_stage::{ConnectionEntry, Context, Json, SettingError, json};
use millrace_trials::{Bench, Certificates, records};

use crate::cluster::Cluster;
use crate::front::Security;
use crate::{issue, reading, stages, writing};

fn connection() -> ConnectionEntry {
    stages().remove(0).connection.unwrap()
}

fn test(settings: &Json) -> Result<String, SettingError> {
    (connection().test)(settings.as_object().unwrap(), &Context::default())
}

fn with(settings: &Json, name: &str, value: &str) -> Json {
    let mut settings = settings.clone();
    settings[name] = json!(value);
    settings
}

#[test]
fn a_connection_lists_its_topics_and_previews_one() {
    let cluster = Cluster::with(&[("returns", 1), ("__consumer_offsets", 1), ("orders", 2), ("stock", 1)]);
    let settings = json!({"brokers": format!("PLAINTEXT://{}", cluster.brokers())});
    assert_eq!(test(&settings).unwrap(), "A Kafka cluster of one broker");
    let contents = (connection().contents)(settings.as_object().unwrap(), 2, &Context::default()).unwrap();
    assert_eq!(contents, [["orders"], ["returns"]]);

    cluster.send("orders", ["hello"]);
    let mut reader = (connection().reader)(&contents[0]);
    reader.settings.extend(settings.as_object().cloned().unwrap());
    assert_eq!(Bench::new(stages()).preview(&reading(reader)).stages[0].outputs[0][0].value, json!({"text": "hello"}));
}

#[test]
fn a_broker_that_is_misspelt_or_away_is_blamed() {
    let cluster = Cluster::with(&[]);
    cluster.link().cut();
    for (brokers, code) in [("127.0.0.1".to_owned(), "KAFKA_07"), (cluster.brokers(), "KAFKA_67")] {
        let error = test(&json!({"brokers": brokers, "timeout_seconds": 5})).unwrap_err();
        assert_eq!((error.field.as_str(), error.code), ("brokers", code));
    }
}

#[test]
fn records_pass_over_mutual_tls_with_a_login_and_each_wrong_part_is_refused() {
    let Certificates { authority, certificate, key } = Certificates::generate();
    let tls = json!({"tls": true, "certificate": certificate, "private_key": key, "client_ca_certificate": authority});
    let cluster = Cluster::secured(&[("orders", 1)], Security { tls: Some(tls), login: Some("\0ann\0s3cret") });
    let right = json!({
        "brokers": cluster.brokers(), "tls": true, "ca_certificate": authority, "client_certificate": certificate,
        "client_key": key.replace('\n', " "), "sasl": "plain", "user": "ann", "password": "s3cret",
    });
    let bench = Bench::new(stages());
    bench.feed.add(records(r#"{"id": 1}"#));
    bench.run(&writing(cluster.producer(right.clone())));
    let preview = bench.preview(&reading(cluster.consumer(right.clone())));
    assert_eq!(preview.stages[0].outputs[0][0].value, json!({"id": 1}));

    for (name, value, field) in [
        ("password", "guess", "password"),
        ("password", "", "password"),
        ("ca_certificate", &Certificates::generate().authority, "tls"),
        ("ca_certificate", "not PEM", "ca_certificate"),
        ("client_key", &Certificates::generate().key, "client_key"),
    ] {
        let error = test(&with(&right, name, value)).unwrap_err();
        assert_eq!(error.field, field, "{error}");
        assert!(!error.message.contains("guess") && !error.message.contains("s3cret"));
    }
}

#[test]
fn a_property_can_tune_the_client_and_do_nothing_else() {
    let cluster = Cluster::with(&[("orders", 1)]);
    let of = |name: &str, value: &str| json!({"properties": [{"name": name, "value": value}]});
    let forbidden = [
        "plugin.library.paths",
        "sasl.kerberos.kinit.cmd",
        "ssl.ca.location",
        "ssl.engine.location",
        "ssl.providers",
        "sasl.oauthbearer.token.endpoint.url",
        "bootstrap.servers",
        "enable.auto.commit",
        "enable.ssl.certificate.verification",
    ];
    for name in forbidden {
        assert_eq!(issue(&reading(cluster.consumer(of(name, "x")))).0, "properties[0].name");
        assert_eq!(issue(&writing(cluster.producer(of(name, "x")))).0, "properties[0].name");
    }
    assert_eq!(issue(&writing(cluster.producer(of("linger.ms", "soon")))).0, "properties[0].value");

    let bench = Bench::new(stages());
    bench.feed.add(records("1"));
    bench.run(&writing(cluster.producer(of("acks", "1"))));
    assert_eq!(cluster.values("orders"), ["1"]);
}
