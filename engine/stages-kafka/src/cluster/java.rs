//! The connection and the Java client properties of an imported stage.

use std::collections::BTreeMap;

use millrace_model::secrets;
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Connected, Json, json};

use super::{Kafka, Side};

const KEYSTORE: &str = "A Java keystore or truststore";

/// Java's name, and librdkafka's.
const RENAMED: &[(&str, &str)] = &[
    ("fetch.max.wait.ms", "fetch.wait.max.ms"),
    ("fetch.message.max.bytes", "max.partition.fetch.bytes"),
    ("max.request.size", "message.max.bytes"),
    ("message.send.max.retries", "retries"),
    ("receive.buffer.bytes", "socket.receive.buffer.bytes"),
    ("request.required.acks", "acks"),
    ("send.buffer.bytes", "socket.send.buffer.bytes"),
];

/// The starts of names that cannot change which records are read or written.
const HARMLESS: &[&str] = &[
    "auto.commit.",
    "basic.auth.credentials.source",
    "buffer.memory",
    "consumer.timeout.ms",
    "default.api.timeout.ms",
    "enable.auto.commit",
    "max.block.ms",
    "max.poll.records",
    "metric",
    "offsets.storage",
    "producer.type",
    "queue.",
    "request.timeout.ms",
    "ssl.cipher.suites",
    "ssl.enabled.protocols",
    "ssl.protocol",
    "zookeeper.",
];

/// A mapping takes those that it has a setting for, and [`Self::finish`] deals with the rest.
pub struct JavaProperties(BTreeMap<String, String>);

impl JavaProperties {
    pub fn of(from: &Translation) -> Self {
        let text = |value: &Json| as_text(value).unwrap_or_default().trim().to_owned();
        let pairs: Vec<_> = match from.get(["kafkaProducerConfigs", "kafkaConsumerConfigs", "kafkaOptions"]) {
            Some(Json::Array(rows)) => rows.iter().map(|row| (text(&row["key"]), text(&row["value"]))).collect(),
            Some(Json::Object(pairs)) => pairs.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
            _ => Vec::new(),
        };
        Self(pairs.into_iter().filter(|(name, _)| !name.is_empty()).collect())
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// Call it under the stage's prefixes.
    pub fn translate_connection(&mut self, from: &mut Translation) {
        Connected::<Kafka>::translate(from, "connectionConfig.connectionSelection", |from| {
            from.text(
                "brokers",
                ["connectionConfig.connection.metadataBrokerList", "metadataBrokerList", "brokerURI"],
                "",
            );
            if let Some(brokers) =
                self.take("bootstrap.servers").filter(|_| from.get_flag("overrideConfigurations", false))
            {
                from.set("brokers", brokers);
            }
            self.translate_security(from);
        });
    }

    /// No report keeps the original table, since that may hold passwords.
    pub fn finish(self, side: Side, from: &mut Translation) {
        let mut rows = Vec::new();
        for (theirs, value) in self.0 {
            let name = RENAMED.iter().find(|(java, _)| *java == theirs).map_or(theirs.as_str(), |(_, ours)| ours);
            let value = match name {
                "partition.assignment.strategy" => assignors(&value),
                // Java leaves the size to the system with -1, and librdkafka with 0.
                _ if name.ends_with(".buffer.bytes") && value == "-1" => Some("0".to_owned()),
                _ => Some(value).filter(|value| !value.is_empty()),
            };
            let feature = format!("The Kafka property {theirs}");
            match value {
                Some(value) if side.allows(name) => rows.push(json!({"name": name, "value": value})),
                _ if Side::Consumer.allows(name) || Side::Producer.allows(name) => from.harmless(&feature, []),
                _ if HARMLESS.iter().any(|start| name.starts_with(start)) => from.harmless(&feature, []),
                _ => from.unsupported(&feature, []),
            }
        }
        from.set("properties", rows);
    }

    fn translate_security(&mut self, from: &mut Translation) {
        let setting = |name: &str| {
            let value = from.get_text(format!("connectionConfig.connection.securityConfig.{name}").as_str(), "");
            Some(value).filter(|value| !value.is_empty())
        };
        let protocol = self.take("security.protocol").or_else(|| setting("securityOption")).unwrap_or_default();
        let mechanism = self.take("sasl.mechanism").or_else(|| setting("saslMechanism")).unwrap_or_default();
        let login = self.take("sasl.jaas.config").unwrap_or_default();
        let user = jaas_option(&login, "username").or_else(|| setting("username"));
        let password = jaas_option(&login, "password").or_else(|| setting("password"));
        let has_store =
            ["ssl.truststore.location", "ssl.keystore.location"].iter().any(|name| self.0.contains_key(*name))
                || setting("truststoreFile").is_some()
                || (protocol == "SSL_AUTH" && setting("keystoreFile").is_some());
        let verifies = self.take("ssl.endpoint.identification.algorithm").is_none_or(|way| !way.is_empty());
        self.0
            .retain(|name, _| !["ssl.truststore.", "ssl.key", "sasl.kerberos."].iter().any(|it| name.starts_with(it)));

        let (tls, sasl) = match protocol.to_uppercase().as_str() {
            "" | "PLAINTEXT" => (false, false),
            "SSL" | "SSL_AUTH" => (true, false),
            "SASL_PLAINTEXT" => (false, true),
            "SASL_SSL" => (true, true),
            _ => return from.unsupported("A custom security protocol for Kafka", []),
        };
        if tls {
            from.set("tls", true);
            from.set("verify_host_name", verifies);
            if has_store {
                from.unsupported(KEYSTORE, []);
            }
        }
        // In one version, the mechanism is a check box for PLAIN.
        let mechanism = match mechanism.to_uppercase().replace('-', "_").as_str() {
            _ if !sasl => return,
            "PLAIN" | "TRUE" => "plain",
            "SCRAM_SHA_256" => "scram_sha_256",
            "SCRAM_SHA_512" => "scram_sha_512",
            "" | "GSSAPI" | "FALSE" => return from.unsupported("Kerberos for Kafka", []),
            _ => return from.unsupported(&format!("The SASL mechanism {mechanism}"), []),
        };
        from.set("sasl", mechanism);
        from.set("user", user.unwrap_or_default());
        from.set("password", password.unwrap_or_else(|| secrets::LEFT_OUT.to_owned()));
    }
}

/// From text such as `PlainLoginModule required username="ann" password='x';`.
fn jaas_option(login: &str, wanted: &str) -> Option<String> {
    let mut rest = login;
    while let Some((before, after)) = rest.split_once('=') {
        let after = after.trim_start();
        let quote = after.chars().next().filter(|letter| matches!(letter, '"' | '\''));
        let (mut value, mut letters) = (String::new(), after[usize::from(quote.is_some())..].chars());
        while let Some(letter) = letters.next() {
            // An expression has quotes of its own.
            let is_in_expression = value.rfind("${") > value.rfind('}');
            let ends = quote.map_or(letter.is_whitespace() || letter == ';', |quote| letter == quote);
            match letter {
                _ if ends && !is_in_expression => break,
                '\\' if !is_in_expression => value.extend(letters.next()),
                _ => value.push(letter),
            }
        }
        if before.split_whitespace().last() == Some(wanted) {
            return Some(value).filter(|value| !value.is_empty());
        }
        rest = letters.as_str();
    }
    None
}

/// Java names classes. Nothing if librdkafka lacks one of them.
fn assignors(classes: &str) -> Option<String> {
    let ours = |class: &str| match class.trim().rsplit('.').next()? {
        "RangeAssignor" | "range" => Some("range"),
        "RoundRobinAssignor" | "roundrobin" => Some("roundrobin"),
        "CooperativeStickyAssignor" => Some("cooperative-sticky"),
        _ => None,
    };
    let names: Vec<_> = classes.split(',').map(ours).collect::<Option<_>>()?;
    // It cannot offer the cooperative one beside others.
    let is_cooperative = |name: &str| name == "cooperative-sticky";
    let alike = names.iter().copied().filter(|name| is_cooperative(name) == is_cooperative(names[0]));
    Some(alike.collect::<Vec<_>>().join(","))
}
