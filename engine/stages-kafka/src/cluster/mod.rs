//! The Kafka connection.

mod client;
mod java;
mod probe;
mod properties;

use std::time::Duration;

use millrace_connect::{ClientTls, Waiter, pem_with_line_breaks};
use millrace_model::{Stage, codes};
use millrace_stage::ends::{Address, Given, Place, PlaceKind, PlaceName};
use millrace_stage::{Choice, ConnectionType, Context, Form, Secret, SettingError, StageType, json};
use rdkafka::ClientConfig;

pub use self::client::{Owned, Trouble, Troubles, apart};
pub use self::java::JavaProperties;
pub use self::probe::{Probe, check_topic_name, partition_count, topic_names};
pub use self::properties::{Property, Side};
use crate::consumer::KafkaConsumer;

/// A Kafka cluster, and the login for it.
#[derive(Form)]
pub struct Kafka {
    /// One or more, as `HOST:PORT` with commas between. The others are learnt from these.
    #[setting(required, address, example = "kafka-1.example.com:9092,kafka-2.example.com:9092")]
    brokers: String,
    /// Whether to encrypt the connections, and check the brokers' certificates.
    #[setting(label = "Use TLS", address)]
    tls: bool,
    #[setting(flatten, when(tls = true))]
    certificates: ClientTls,
    /// Whether a broker's certificate must name the host that was asked for.
    #[setting(default = true, address, advanced, when(tls = true))]
    verify_host_name: bool,
    /// How to log in. PLAIN sends the password as it is, so use it with TLS.
    #[setting(label = "SASL mechanism", default = "none", address)]
    sasl: Sasl,
    /// The name to log in with, or an API key.
    #[setting(required, address, example = "loader", when(sasl = ["plain", "scram_sha_256", "scram_sha_512"]))]
    user: String,
    /// The user's password, or the API key's secret.
    #[setting(when(sasl = ["plain", "scram_sha_256", "scram_sha_512"]))]
    password: Secret,
    /// How long to wait for the cluster to answer a question, such as which partitions a topic has.
    #[setting(label = "Timeout (seconds)", default = 30, min = 1, max = 3600, advanced)]
    timeout_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Sasl {
    None,
    #[choice(label = "PLAIN")]
    Plain,
    #[choice(value = "scram_sha_256", label = "SCRAM-SHA-256")]
    ScramSha256,
    #[choice(value = "scram_sha_512", label = "SCRAM-SHA-512")]
    ScramSha512,
}

impl Kafka {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// What every client of this cluster starts from.
    pub fn config(&self) -> Result<ClientConfig, SettingError> {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.broker_list()?).set("client.id", "millrace");
        config.set("socket.keepalive.enable", "true").set("socket.nagle.disable", "true");
        config.set("reconnect.backoff.max.ms", "2000").set("allow.auto.create.topics", "false");
        let protocol = match (self.sasl, self.tls) {
            (Sasl::None, false) => "plaintext",
            (Sasl::None, true) => "ssl",
            (_, false) => "sasl_plaintext",
            (_, true) => "sasl_ssl",
        };
        config.set("security.protocol", protocol);
        if let Some((_, _, mechanism)) = Sasl::OPTIONS[1..].iter().find(|(sasl, ..)| *sasl == self.sasl) {
            config.set("sasl.mechanism", *mechanism);
            config.set("sasl.username", &self.user).set("sasl.password", self.password.expose());
        }
        let ClientTls { ca_certificate, client_certificate, client_key } = &self.certificates;
        let pems = [
            ("ssl.ca.pem", ca_certificate.0.as_str()),
            ("ssl.certificate.pem", client_certificate.0.as_str()),
            ("ssl.key.pem", client_key.expose()),
        ];
        for (name, pem) in pems.into_iter().filter(|(_, pem)| !pem.trim().is_empty()) {
            config.set(name, pem_with_line_breaks(pem));
        }
        config.set("ssl.endpoint.identification.algorithm", if self.verify_host_name { "https" } else { "none" });
        Ok(config)
    }

    /// A client that only asks questions. `config` is [`Self::config`], with whatever a stage has added.
    pub fn probe(&self, config: &ClientConfig, context: &Context) -> Result<Probe, SettingError> {
        if self.sasl != Sasl::None && self.password.expose().is_empty() {
            return Err(SettingError::new("password", "Password is required.").with_code(codes::REQUIRED));
        }
        if self.tls {
            // It tells which certificate or key is at fault, as librdkafka does not.
            self.certificates.config()?;
        }
        Probe::new(config, self.timeout(), Waiter::until_stop(context))
    }

    fn broker_list(&self) -> Result<String, SettingError> {
        let given = self.brokers.split(',').map(str::trim).filter(|broker| !broker.is_empty());
        // Java's clients ignore a listener's name before the host, and librdkafka would take it for a protocol.
        let brokers: Vec<_> = given.map(|broker| broker.rsplit("://").next().unwrap_or(broker)).collect();
        let is_address = |broker: &&str| {
            let is_host = |host: &str| !host.is_empty() && !host.contains(char::is_whitespace);
            broker.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok())
        };
        if brokers.is_empty() || !brokers.iter().all(is_address) {
            let message = "Give each broker as HOST:PORT, with commas between.";
            return Err(SettingError::new("brokers", message).with_code("KAFKA_07"));
        }
        Ok(brokers.join(","))
    }

    /// On the cluster of the stage that has these settings.
    pub(crate) fn topic(given: &Given, name: impl Into<PlaceName>) -> Place {
        let brokers = given.listed("brokers").into_iter().map(|broker| Address::of(&broker, (9092, 9092)).server);
        Place::new(PlaceKind::Topic, "Kafka", brokers).named(name)
    }
}

impl ConnectionType for Kafka {
    const TYPE: &'static str = "kafka";
    const LABEL: &'static str = "Kafka";
    const CONTENTS: &'static str = "Topics";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let metadata = self.probe(&self.config()?, context)?.metadata(None)?;
        Ok(match metadata.brokers().len() {
            1 => "A Kafka cluster of one broker".to_owned(),
            count => format!("A Kafka cluster of {count} brokers"),
        })
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let metadata = self.probe(&self.config()?, context)?.metadata(None)?;
        Ok(topic_names(&metadata).into_iter().take(limit).map(|topic| vec![topic]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        let settings = [("topic", json!(item.concat())), ("format", json!("text")), ("lenient", json!(true))];
        let settings = settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Stage { settings, ..Stage::new("topic", KafkaConsumer::ABOUT.stage_type) }
    }
}
