//! The Kafka Producer destination: its settings.

mod avro;
mod compose;
mod destination;
mod sender;
mod streamsets;

use millrace_record::expression::Expression;
use millrace_stage::ends::{End, Given};
use millrace_stage::form::{FormBuilder, FormReader};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, LongText, Role, SettingError, StageType,
};
use millrace_stages_basic::formats::WriteFormat;

use self::destination::KafkaDestination;
use crate::cluster::{Kafka, Property};
use crate::registry::RegistryForm;

/// Writes each record as a message to a Kafka topic.
///
/// A batch is done once all of its messages are acknowledged by every replica that is in sync, and the client's own
/// retries neither repeat nor reorder them. After a crash, the records since the last checkpoint are written again.
/// A record that is too large, or that the topic refuses, becomes an error record.
#[derive(Form)]
pub struct KafkaProducer {
    #[setting(flatten, tab = "Kafka")]
    kafka: Connected<Kafka>,
    #[setting(flatten, tab = "Topic")]
    routing: Routing,
    /// Lets a cluster that creates topics on demand create one that is missing.
    #[setting(advanced)]
    create_topics: bool,
    /// How batches of messages are compressed.
    #[setting(default = "none", advanced)]
    compression: Compression,
    /// Those of librdkafka that tune the client, such as `linger.ms` and `message.max.bytes`.
    #[setting(label = "Client properties", advanced)]
    properties: Vec<Property>,
    #[setting(flatten, tab = "Messages")]
    messages: Messages,
    #[setting(flatten)]
    format: WriteFormat,
    #[setting(flatten, tab = "Schema Registry")]
    registry: RegistryForm,
    #[setting(flatten, when(format = "avro"))]
    schemas: SchemaForm,
}

#[derive(Form)]
struct Routing {
    /// Its name, which a record can decide.
    #[setting(required, example = "orders")]
    topic: Expression,
    /// If there are any, a record for another topic is an error record.
    #[setting(example = "orders", advanced)]
    allowed_topics: Vec<String>,
    /// How a message's partition is chosen. A key goes where Java's client puts it, and messages with none are spread.
    #[setting(default = "by_key")]
    partitioning: Partitioning,
    /// The partition's number, from 0.
    #[setting(required, example = "${record:value('/region') % 4}", when(partitioning = "expression"))]
    partition: Option<Expression>,
}

#[derive(Form)]
struct Messages {
    /// Bytes are written as they are, and anything else as text. An empty key is none.
    #[setting(default = "${record:attribute('kafkaMessageKey')}")]
    key: Option<Expression>,
    /// The key of a record for which the one above is empty.
    #[setting(advanced)]
    fallback_key: Option<Expression>,
    /// If given, a key is written as Avro with this schema, which is registered under the subject `TOPIC-key`.
    #[setting(label = "Key's Avro schema", example = "${record:attribute('avroKeySchema')}", advanced)]
    key_schema: Option<Expression>,
    /// Each message gets these.
    headers: Vec<MessageHeader>,
    /// Each attribute whose name starts with this becomes a header, named by the rest. Blank makes none.
    #[setting(default = "kafka.header.")]
    header_prefix: String,
    /// A date, or milliseconds since the epoch. Without one, a message has the time at which it is sent.
    #[setting(example = "${record:value('/ordered_at')}")]
    timestamp: Option<Expression>,
    /// Writes a record whose `sdc.operation.type` is 2 as a message with no value, which deletes its key.
    #[setting(label = "Deletes are tombstones", advanced)]
    tombstones: bool,
    /// Puts the records of a batch that share a topic, a partition and a key in as few messages as will hold them.
    /// Each has the headers and the timestamp of its first record.
    #[setting(label = "Many records in a message", advanced)]
    pack_records: bool,
}

#[derive(Form)]
struct MessageHeader {
    /// The header's name.
    #[setting(required, example = "source")]
    name: String,
    /// Bytes are written as they are, null as no value, and anything else as text.
    #[setting(example = "${pipeline:title()}")]
    value: Expression,
}

#[derive(Form)]
struct SchemaForm {
    /// With a registry, each message is one record's Avro after its schema's id, as Confluent's clients write it.
    #[setting(label = "Schema in the registry", default = "register")]
    registry_use: RegistryUse,
    /// Blank is the topic's name with `-value` after it.
    #[setting(example = "orders-value")]
    subject: String,
    /// In place of the subject's latest schema, the one with this id.
    #[setting(label = "Schema id", when(registry_use = "look_up"))]
    schema_id: Option<u32>,
    #[setting(flatten)]
    given: GivenSchema,
}

/// The text of the Data Format tab's schema, which that tab hands on only in compiled form.
struct GivenSchema(String);

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Partitioning {
    ByKey,
    RoundRobin,
    Random,
    #[choice(label = "By an expression")]
    Expression,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Compression {
    None,
    Gzip,
    Snappy,
    #[choice(value = "lz4", label = "LZ4")]
    Lz4,
    #[choice(label = "Zstandard")]
    Zstd,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum RegistryUse {
    #[choice(label = "Register that of the Data Format tab")]
    Register,
    #[choice(label = "Use the one that is there")]
    LookUp,
}

impl Form for GivenSchema {
    const HELP: &'static str = "";

    fn declare(_: &mut FormBuilder) {}

    fn read(reader: &FormReader<'_>) -> Result<Self, SettingError> {
        reader.get("avro_schema").map(|LongText(text)| Self(text))
    }
}

impl StageType for KafkaProducer {
    const ABOUT: About = About {
        stage_type: "kafka_producer",
        label: "Kafka Producer",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuWaypoints,
        streamsets: &["com_streamsets_pipeline_stage_destination_kafka_KafkaDTarget", streamsets::ERROR_STAGE],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep each customer's orders in one partition",
        settings: "brokers: kafka.example.com:9092\ntopic: orders\nkey: ${record:value('/customer')}",
        input: r#"{"customer": "ann", "item": "pen"}"#,
        outputs: &[r#"{"customer":"ann","item":"pen"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Kafka>())
    }

    fn translate(from: &mut Translation) {
        streamsets::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Destination(Box::new(KafkaDestination::new(self, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        given.one_of("topic", "allowed_topics").iter().map(|topic| Kafka::topic(given, topic).written()).collect()
    }
}
